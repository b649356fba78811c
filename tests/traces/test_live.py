"""Real programs, the official exporter, Daphne and Chromium."""

import http.client
import os
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psutil
from playwright.sync_api import expect

from runs.record.verification import verify_run
from runs.traces.models import Parcel
from runs.traces.receiver import MAX_BYTES
from runs.traces.tokens import exporter_settings
from tests.support.processes import Server, eventually
from tests.support.spans import chat, request_of, turn
from tests.traces import stand_in
from tests.traces.running import observed, run_program


def send(server, token, body):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/x-protobuf"}
    connection.request("POST", "/v1/traces", body, headers)
    return connection.getresponse().status


def test_a_langgraph_team_is_set_up_from_the_project_page_and_watched(page):
    page.goto("/projects/default/")
    page.get_by_role("button", name="Create ingest token").click()
    expect(page.get_by_text("Waiting for the first span")).to_be_visible()
    lines = page.locator("#variables").inner_text().splitlines()
    variables = dict(line.removeprefix("export ").split("=", 1) for line in lines)
    page_is_open = Event()

    def answer(call):
        if "You are bob" in str(call.messages[0]):
            page_is_open.wait(120)
        return stand_in.answer(call)

    with ThreadPoolExecutor() as pool:
        program = pool.submit(run_program, "langgraph_team.py", variables, answer=answer)
        try:
            expect(page.get_by_text("Spans have arrived")).to_be_visible(timeout=120_000)
            page.get_by_role("link", name="Conversation sum-1").click()
            page.wait_for_selector("body[data-connection=open]")
            expect(page.locator("#timeline .post")).to_have_count(1, timeout=30_000)
        finally:
            page_is_open.set()
        said, tokens = program.result()
    speakers = page.locator("#timeline .post .member")
    expect(speakers).to_have_text([name for name, _ in said], timeout=30_000)
    expect(page.locator("#p5")).to_contain_text("Changed: 13 → 12")
    page.locator("#p1").get_by_text("Tool: add").click()
    expect(page.locator("#p1").get_by_text("ann called add")).to_be_visible()
    assert observed() == (said, tokens)
    assert len(said) == 6


def test_a_pydantic_ai_team(server, exporter):
    variables = exporter_settings(exporter.token) | {
        "OTEL_EXPORTER_OTLP_ENDPOINT": server.url,
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_PYTHON_DISABLED_INSTRUMENTATIONS": "langchain",
    }
    said, tokens = run_program("pydantic_ai_team.py", variables)
    assert observed() == (said, tokens)
    assert len(said) == 6


def test_nothing_acknowledged_is_lost_or_doubled_across_a_kill(transactional_db, exporter):
    children = [chat(n, n, None, f"Post {n}.", parent="turn") for n in range(40)]
    bodies = [request_of(child).SerializeToString() for child in children]
    with Server("--no-worker") as server:
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lambda body: send(server, exporter.token, body), bodies)) == {200}
        assert send(server, exporter.token, request_of(turn("turn", 50, "ann")).SerializeToString()) == 200
        server.kill()
        server.start()
        eventually(lambda: not Parcel.objects.exists())
        assert send(server, exporter.token, b"".join(bodies)) == 200
        assert observed() == ([("ann", f"Post {n}.") for n in range(40)], (4000, 400))
        assert verify_run(exporter.run).ok

        # Past the usual limit on bodies, but within the receiver's.
        large = request_of(chat("large", 60, "bob", os.urandom(2_500_000).hex())).SerializeToString()
        assert send(server, exporter.token, large) == 200
        assert send(server, "sbi_wrong", large) == 401
        eventually(lambda: len(exporter.said) == 41)
        web = psutil.Process(server.process.pid)
        before = web.memory_info().rss
        assert send(server, exporter.token, bytes(3 * MAX_BYTES)) == 413
        assert web.memory_info().rss < before + MAX_BYTES / 2

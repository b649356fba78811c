"""Withholding from a spec, and then exporting, in Chromium on a real server."""

from pathlib import Path

from playwright.sync_api import expect

from boards import writer
from runs.export.checking import verify_export
from tests.support.leaks import SECRET
from tests.support.runs import finished_run, script

expect.set_options(timeout=60_000)


def leaky_run():
    ann = script("ann", f"VOTE: Go\nI tried sk-{SECRET}.") | {"persona": "You are careful."}
    return finished_run(ann, script("bob", "VOTE: Go"), goal=f"Pick a language. The key is sk-{SECRET}.")


def withhold_the_goal(page, run):
    page.goto(run.get_absolute_url())
    page.get_by_role("link", name="Withhold goal…").click()
    expect(page.get_by_role("checkbox", name="goal")).to_be_checked()
    expect(page.get_by_role("checkbox", name="ann.persona")).not_to_be_checked()
    page.get_by_label("Reason").fill("It holds a key")
    page.get_by_role("button", name="Withhold the ticked texts").click()
    expect(page.get_by_role("heading", name="Part of the spec is withheld")).to_be_visible()
    page.goto(run.get_absolute_url())
    assert SECRET not in page.content()


def test_the_export_shows_its_head_or_why_it_is_refused(page, monkeypatch):
    withhold_the_goal(page, run := leaky_run())
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    expect(page.locator("#exported-head")).to_be_visible()
    head = page.locator("#exported-head").inner_text()
    assert download.value.suggested_filename == f"run-{run.id}.zip"
    assert verify_export(Path(download.value.path()), head).after_saved_head == 0

    monkeypatch.setattr(writer, "FORMAT", 1)
    withhold_the_goal(page, leaky_run())
    page.get_by_role("link", name="Export").click()
    expect(page.locator("#exported")).to_contain_text("record format 1")

import asyncio
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.mcp import call, mcp_client
from tests.support.site import bearer, tell


def rpc(site, token, body, **headers):
    headers = {"Accept": "application/json, text/event-stream", **bearer(token), **headers}
    content = body if isinstance(body, bytes) else json.dumps(body)
    headers["Content-Type"] = "application/json"
    return httpx.post(f"{site.server.url}/mcp", content=content, headers=headers, timeout=90)


def tool_call(name, **arguments):
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }


def test_three_official_clients_reach_agreement(site):
    run = site.start("ann", "bob", "cy", until=["agreed"], vote={"options": ["Rust", "Go"], "gold": "Rust"})

    async def follow_the_majority(name, vote, mode):
        async with mcp_client(site.server.url, run["tokens"][name], mode=mode) as client:
            seat = await call(client, "seat")
            assert (seat["name"], "VOTE:" in seat["goal"]) == (name, True)
            await call(client, "post", kind="result", text=f"VOTE: {vote}")
            votes, page = {name: vote}, {"cursor": 0}
            while not page.get("closed"):
                page = await call(client, "read", cursor=page["cursor"], wait=60)
                votes |= {post["from"]: post["text"].split()[-1] for post in page["posts"]}
                leader, support = Counter(votes.values()).most_common(1)[0]
                if support > 1 and leader != votes[name]:
                    votes[name] = leader
                    await call(client, "post", kind="result", text=f"VOTE: {leader}")

    async def team():
        seats = [("ann", "Rust", "auto"), ("bob", "Go", "legacy"), ("cy", "Rust", "auto")]
        await asyncio.gather(*(follow_the_majority(*seat) for seat in seats))

    asyncio.run(team())
    ended = site.http.get(f"/runs/{run['id']}").json()
    assert (ended["end_reason"], ended["answer"], ended["correct"]) == ("agreed", "rust", True)
    assert [vote["vote"] for vote in ended["vote_history"] if vote["member"] == "bob"] == ["go", "rust"]


def test_each_tool_works_and_a_refusal_is_a_tool_error(site):
    run = site.start("ann", "bob", keys=["a", "b"])
    site.post(run, "bob", {"key": "a"}, "take")

    async def use():
        async with mcp_client(site.server.url, run["tokens"]["ann"]) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            assert names == {"seat", "post", "read", "take", "release"}
            lost = await client.call_tool("take", {"key": "a"})
            assert lost.is_error
            assert json.loads(lost.content[0].text) == lost.structured_content
            assert (lost.structured_content["holder"], lost.structured_content["free"]) == ("bob", ["b"])
            assert (await call(client, "take", key="b"))["post"]["kind"] == "claim"
            assert (await call(client, "seat"))["holding"] == ["b"]
            assert (await call(client, "release", key="b"))["post"]["kind"] == "release"
            assert (await call(client, "read", cursor=99))["code"] == "bad_cursor"
            assert (await call(client, "read", limit="many"))["code"] == "invalid"
            assert (await call(client, "take"))["code"] == "invalid"
            assert (await call(client, "close"))["code"] == "invalid"
            assert (await call(client, "read", cursor=3, wait=0.05))["posts"] == []

    asyncio.run(use())


def test_only_a_member_token_opens_it(site):
    run = site.start("ann")
    refused = rpc(site, "sbm_unknown", tool_call("seat"))
    assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert rpc(site, site.token, tool_call("seat")).status_code == 403
    assert rpc(site, run["tokens"]["ann"], tool_call("seat")).status_code == 200


@pytest.mark.parametrize(("header", "status"), [("Host", 421), ("Origin", 403)])
def test_another_host_or_origin_is_refused(site, header, status):
    value = {"Host": "other.invalid", "Origin": "http://127.0.0.1:1"}[header]
    token = site.start("ann")["tokens"]["ann"]
    assert rpc(site, token, tool_call("seat"), **{header: value}).status_code == status


def test_awkward_text_and_json_fare_as_they_do_over_http(site):
    token = site.start("ann")["tokens"]["ann"]
    posted = rpc(site, token, tool_call("post", **tell("a\ud800\0é"))).json()["result"]["structuredContent"]
    assert posted["post"]["text"] == "a\ufffd\ufffdé"
    assert "nested" in rpc(site, token, b"[" * 50_000).json()["error"]


def test_a_waiting_read_ends_in_a_few_seconds_unless_the_address_allows_more(site):
    run = site.start("ann", "bob")
    token = run["tokens"]["ann"]
    headers = {"Accept": "application/json, text/event-stream", **bearer(token)}
    read = tool_call("read", wait=300)

    with ThreadPoolExecutor(1) as thread:
        url = f"{site.server.url}/mcp?wait=80"
        patient = thread.submit(httpx.post, url, json=read, headers=headers, timeout=90)
        for _ in range(2):
            assert rpc(site, token, read).json()["result"]["structuredContent"]["posts"] == []
        site.post(run, "bob", tell("At last."))
        assert "At last." in patient.result().text

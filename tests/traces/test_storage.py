"""Each text is stored once, comes back whole, and stays away once it is withheld."""

import json
import random
import zipfile
from io import BytesIO

import pytest
from django.db.models import Q, Sum
from django.db.models.functions import Length
from hypothesis import given
from hypothesis import strategies as st

from boards.models import Entry
from boards.reading import all_posts, records
from runs.engine.lifecycle import close_run
from runs.evidence.calls import call_of_post
from runs.record.verification import verify_run
from runs.sharing.links import create_share_link
from runs.traces import copies
from runs.traces.prompts import prompt_text, sections_of
from runs.traces.reading.messages import Said
from runs.traces.spoken import Posts
from runs.traces.texts import Texts
from runs.traces.whole_texts import with_whole_texts
from tests.support.api import Api
from tests.support.processes import swarmboard_json
from tests.support.spans import chat, message, said_in, span

KEY = "sk-live-4f9a8b7c6d5e4f3a2b1c"
AGENTS = ("ann", "bob", "cy")


def words(seed, count=30):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghé", k=5)) for _ in range(count)) + '\n"Done."'


def long_talk(length, trace, pasted):
    """Each prompt repeats the history, and so does an attribute whose start and end keep changing."""
    history = []
    for number in range(length):
        agent = AGENTS[number % 3]
        prompt = ["\n".join(f"{name}: {text}" for name, text in history)]
        prompt = prompt if pasted else [message("user", text, name=name) for name, text in history]
        state = json.dumps({"id": words(-number, 2), "messages": history, "step": number})
        system = message("system", f"You are {agent}. It is turn {number}.")
        yield chat(number, number, agent, words(number), [system, *prompt], {"state": state}, trace=trace)
        history.append((agent, words(number)))


def stored_bytes(run):
    return Entry.objects.filter(board_id=run.id).aggregate(n=Sum(Length("body") + Length("texts")))["n"]


@pytest.mark.parametrize("pasted", [False, True])
def test_storage_grows_in_step_with_the_conversation_and_prompts_come_back_whole(exporter, pasted):
    exporter.send(*long_talk(40, "short", pasted))
    exporter.settle()
    exporter.send(*(spans := list(long_talk(160, "long", pasted))))
    exporter.settle()
    short, long = exporter.runs
    assert stored_bytes(long) < 4.4 * stored_bytes(short)

    sent = {pair.key: pair.value.string_value for pair in spans[-1].attributes}
    call = call_of_post(long, all_posts(long.id)[-1])
    prompt = [each["parts"][0]["content"] for each in json.loads(sent["gen_ai.input.messages"])]
    assert [each.text for each in call.messages] == prompt
    assert with_whole_texts(long.id, call.started).texts["attribute 1"] == sent["state"]


PHRASES = st.lists(st.sampled_from([words(1), words(2), words(3, 90), "\n", " ", '"', "⟦p1⟧", "x" * 300]))


@given(st.lists(PHRASES.map("".join), max_size=5))
def test_any_text_is_restored_exactly(texts):
    posts = Posts()
    store, earlier = Texts(posts), {}
    for seq, text in enumerate(texts, 1):
        posts.add("ann", words(seq), 0)
        stored, pieces = store.to_store(seq, "prompt", text, ("prompt", "ann"))
        base = next((earlier[seq - piece["back"]] for piece in pieces or () if "back" in piece), "")
        by_number = {post.number: post.text for post in posts.all}
        earlier[seq] = copies.restored(stored, pieces, by_number, base) if pieces else stored
        assert earlier[seq] == text


@given(st.lists(st.text("a⟦⟧\nuser", min_size=1), max_size=4))
def test_nothing_in_a_message_passes_for_a_heading(texts):
    prompt = prompt_text(Said("user", text) for text in texts)
    assert sections_of(prompt) == [("user", text) for text in texts]


def everything_shown(run, user, signed_in):
    api, url = Api(user), run.get_absolute_url()
    shown = [signed_in.get(url + tab).text for tab in ("", "evidence/", "threads/")]
    for record in records(run.id):
        shown.append(api.get(f"/runs/{run.id}/entries/{record.seq}").text)
        if "span" in record.texts:
            shown.append(signed_in.get(f"{url}evidence/{record.seq}/").text)
    with zipfile.ZipFile(BytesIO(b"".join(api.get(f"/runs/{run.id}/export").streaming_content))) as export:
        shown += [export.read(name).decode() for name in export.namelist()]
    return "\n".join(shown)


def test_a_withheld_post_is_in_no_prompt_before_or_after_and_no_span_brings_it_back(
    exporter, user, signed_in
):
    leak = f'The key is "{KEY}".\n{words(1)}'
    history = ["Begin. " * 100, message("assistant", leak)]
    first = chat("a", 1, "ann", leak, more={"output.value": json.dumps({"content": leak})})
    run = exporter.run_of(
        first, chat("b", 2, "bob", "Two.", history), span("s", 3, {"state": json.dumps(history)})
    )
    assert everything_shown(run, user, signed_in).count(KEY) > 4
    assert Api(user).post(f"/runs/{run.id}/posts/p1/withhold", {"reason": "A key"}).status_code == 200

    exporter.run_of(first, chat("c", 4, "cy", f"I saw {KEY}.\nVOTE: Go", history))
    exporter.restart()
    exporter.run_of(chat("d", 5, "bob", "Four.", [*history, f"Use {KEY.upper()}."]))
    close_run(run)
    exporter.send(chat("e", 6, "cy", "Five.", history))
    exporter.settle()
    for each in exporter.runs:
        assert KEY not in everything_shown(each, user, signed_in).lower()
        assert verify_run(each).ok
    assert said_in(run)[2] == ("cy", "I saw [withheld].\nVOTE: Go")
    assert [each.text for each in call_of_post(run, all_posts(run.id)[1]).messages][1] == "[withheld]"


def test_a_withheld_prompt_is_blank_in_the_prompts_that_copy_it(exporter, user, signed_in):
    system = message("system", f"{words(7, 100)} The password is open sesame.")
    run = exporter.run_of(*(chat(n, n, "ann", f"Post {n}.", [system, f"Turn {n}."]) for n in (1, 2)))
    first = next(records(run.id, Q(type="model_call")))
    assert (
        Api(user).post(f"/runs/{run.id}/entries/{first.seq}/withhold", {"reason": "Secret"}).status_code
        == 200
    )
    exporter.restart()
    exporter.run_of(chat(3, 3, "bob", "Post 3.", [system, "Turn 3."]))
    assert "open sesame" not in everything_shown(run, user, signed_in)
    assert call_of_post(run, all_posts(run.id)[2]).messages[-1].text == "Turn 3."


def test_a_share_link_shows_the_posts_and_nothing_of_the_prompts(exporter, user, client):
    call = {"role": "assistant", "parts": [{"type": "tool_call", "name": "look", "arguments": "canary with"}]}
    run = exporter.run_of(
        chat("a", 1, "ann", call, [message("system", "canary system"), "canary question"]),
        span("t", 2, {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.result": "canary result"}),
        chat("b", 3, "ann", "A public post."),
    )
    secret = create_share_link(run, by=user)[1]
    for path in ("", "threads/", "posts/p1/", "votes/", "graph/"):
        page = client.get(f"{run.get_absolute_url()}{path}?share={secret}")
        assert page.status_code == 200
        assert "canary" not in page.text
    assert "A public post." in client.get(run.get_absolute_url()).text
    assert client.get(f"{run.get_absolute_url()}evidence/posts/p1/").status_code == 302


def test_an_export_verifies_and_its_imported_copy_can_be_rescored(exporter, user, tmp_path):
    run = exporter.run_of(*long_talk(4, "t", pasted=True), chat("v", 9, "ann", "VOTE: Go\n\\boxed{3}"))
    close_run(run)
    rescoring = {"extractor": "boxed@2"}
    assert Api(user).post(f"/runs/{run.id}/rescore", rescoring).status_code == 409
    export = tmp_path / "run.zip"
    export.write_bytes(b"".join(Api(user).get(f"/runs/{run.id}/export").streaming_content))
    elsewhere = {"SWARMBOARD_DATA": str(tmp_path / "data"), "DATABASE_URL": ""}
    assert swarmboard_json("import", export, env=elsewhere)["runs"] == [run.id]
    assert swarmboard_json("rescore", run.id, "--extractor", "boxed@2", "--whole-file", env=elsewhere)["runs"]
    assert swarmboard_json("show", run.id, env=elsewhere)["answer"] == "3"
    assert swarmboard_json("verify", run.id, env=elsewhere)["ok"]

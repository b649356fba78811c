import json
import os
import sys
from pathlib import Path

import pytest

from boards.tokens import find_token
from runs.system.processes import INHERITED
from tests.members.record import KEY, closing_error, entries, errors, everything_stored, said
from tests.support.runs import finished_run, script
from tests.support.sandbox import sleepers

pytestmark = pytest.mark.django_db

MARK = f"600.{os.getpid()}"


def command(line, name="ann", **fields):
    return {"name": name, "kind": "command", "command": line, **fields}


def test_the_prompt_goes_in_and_the_reply_comes_out(tmp_path):
    line = "cat > prompt; echo 'Thinking…' >&2; grep -q bob.*result prompt && echo VOTE: Go || echo VOTE: Zig"
    ann = command(line, persona="Be terse.")
    run = finished_run(ann, script("bob", "VOTE: Go\nSchön."), folder=str(tmp_path), vote={"gold": "Ada"})

    assert [text for author, _, text in said(run) if author == "ann"] == ["VOTE: Zig", "VOTE: Go"]
    prompt = (tmp_path / "prompt").read_text()
    assert prompt.startswith("Be terse.")
    assert prompt.index("Pick a language.") < prompt.index("You replied:\n> VOTE: Zig")
    assert "[p1] bob (result):\n> VOTE: Go\n> Schön." in prompt
    assert "Ada" not in prompt


def test_a_command_gets_its_seat_and_none_of_the_servers_secrets(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "SWARMBOARD_SECRET_KEY", "REDIS_URL", "ANYTHING_ELSE"):
        monkeypatch.setenv(name, KEY)
    dump = f"{sys.executable} -c 'import json, os; print(json.dumps(dict(os.environ)))' > env.json"
    run = finished_run(command(dump), folder=str(tmp_path), rounds=1)

    given = json.loads((tmp_path / "env.json").read_text())
    own = {f"SWARMBOARD_{name}" for name in ("URL", "RUN", "MEMBER", "TOKEN", "SPEC_DIR")}
    assert set(given) - {*INHERITED, "PWD", "SHLVL", "_", "__CF_USER_TEXT_ENCODING"} == own
    token = find_token(given["SWARMBOARD_TOKEN"])
    assert (token.board_id, token.member, given["SWARMBOARD_RUN"]) == (run.id, "ann", run.id)


@pytest.mark.parametrize("ending", ["", ">&2; exit 1"])
def test_what_a_command_was_given_stays_out_of_the_record(monkeypatch, ending):
    monkeypatch.setenv("AGENT_KEY", KEY)
    ann = command(f'echo "$AGENT_KEY and $SWARMBOARD_TOKEN" {ending}', pass_env=["AGENT_KEY"])
    stored = everything_stored(finished_run(ann, rounds=1))

    assert "[secret removed] and [secret removed]" in stored
    assert KEY not in stored
    assert "sbm_" not in stored


def test_a_key_that_a_command_finds_is_removed_and_a_common_word_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    (tmp_path / ".env").write_text(KEY)
    run = finished_run(command("echo VOTE: postgres; cat .env"), folder=str(tmp_path))
    assert said(run) == [("ann", "result", "VOTE: postgres\n[secret removed]")]


def test_with_no_folder_it_runs_in_an_empty_one_that_is_then_removed():
    run = finished_run(command("ls -A; pwd"), rounds=1)
    ((_, _, folder),) = said(run)
    assert Path(folder).is_absolute()
    assert not Path(folder).exists()


def test_a_failure_posts_nothing_and_records_the_last_words():
    run = finished_run(command("echo VOTE: Go; echo 'No credit.' >&2; exit 3"))

    assert errors(run) == ["The command failed with exit status 3. No credit."] * 3
    assert (said(run), run.end_reason) == ([], "members")


def test_a_program_that_is_not_there_ends_the_run_at_once():
    run = finished_run(command("no-such-agent --help"))
    assert "no-such-agent" in closing_error(run)
    assert len(entries(run, "turn")) == 1


def test_a_hung_command_is_ended_with_its_children(tmp_path):
    line = f"sleep {MARK} & setsid sleep {MARK} & touch started; wait"
    run = finished_run(command(line), folder=str(tmp_path), rounds=1, turn_timeout="2s")

    assert errors(run) == ["No reply within the time limit of 2s."]
    assert (tmp_path / "started").exists()
    assert sleepers(MARK) == []


def test_a_background_child_neither_holds_the_turn_nor_outlives_it(tmp_path):
    run = finished_run(command(f"sleep {MARK} & echo VOTE: Go"), folder=str(tmp_path))

    assert run.end_reason == "agreed"
    assert sleepers(MARK) == []


def test_endless_output_is_stopped_and_not_posted():
    run = finished_run(command("yes"), rounds=1)
    assert (said(run), errors(run)) == ([], ["The command wrote more than 1,000,000 bytes, and was stopped."])


def test_a_command_need_not_read_a_long_prompt():
    assert finished_run(command("echo VOTE: Go"), goal="word " * 100_000).end_reason == "agreed"


def test_bytes_that_are_not_text_are_replaced():
    run = finished_run(command(r"printf 'VOTE: Go\r\nA\377B\000'"))
    assert (run.answer, said(run)[0][2]) == ("go", "VOTE: Go\r\nA\ufffdB\ufffd")


def test_a_refusal_is_reported_in_the_next_prompt(tmp_path):
    ann = command("cat > prompt; printf 'TO: nobody\\nHello.'")
    finished_run(ann, folder=str(tmp_path), rounds=2)
    assert "Your post was refused. No member is named 'nobody'." in (tmp_path / "prompt").read_text()


THROUGH_THE_API = """
import json, os, urllib.request
url = "{SWARMBOARD_URL}/api/v1/runs/{SWARMBOARD_RUN}/posts".format(**os.environ)
headers = {"Authorization": "Bearer " + os.environ["SWARMBOARD_TOKEN"], "Content-Type": "application/json"}
def send(body=None):
    return json.load(urllib.request.urlopen(urllib.request.Request(url, body, headers)))
heard = [post["text"] for post in send()["posts"]]
send(json.dumps({"kind": "result", "text": heard[-1] if heard else "VOTE: Zig"}).encode())
"""


@pytest.mark.django_db(transaction=True)
def test_a_command_may_use_the_api_and_round_one_is_still_blind(server, settings, tmp_path):
    settings.PUBLIC_URL = server.url
    (tmp_path / "agent.py").write_text(THROUGH_THE_API)
    run = finished_run(command(f"{sys.executable} agent.py"), script("bob", "VOTE: Go"), folder=str(tmp_path))

    assert [text for author, _, text in said(run) if author == "ann"] == ["VOTE: Zig", "VOTE: Go"]
    assert (run.end_reason, run.rounds, errors(run)) == ("agreed", 2, [])


def test_posts_are_never_run_as_shell(tmp_path):
    bob = script("bob", "VOTE: Go\n$(touch made); `touch made`")
    finished_run(command("cat > prompt", name="$(touch made)"), bob, folder=str(tmp_path), rounds=2)
    assert [path.name for path in tmp_path.iterdir()] == ["prompt"]

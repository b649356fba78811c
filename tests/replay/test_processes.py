"""The command, and workers that die in the middle of a meeting or a replay."""

import json
from io import StringIO
from threading import Event

import pytest
from django.core.management import CommandError, call_command

from runs.engine.driving import drive
from runs.models import Run
from runs.replay.swaps import read_swaps
from runs.tasks import enqueue
from tests.replay.support import abc, echo, entries, figures, new_replay, replayed, said, with_an_outsider
from tests.support.model_server import HANG
from tests.support.processes import Background, eventually, swarmboard_json
from tests.support.runs import finished_run, let_the_lease_lapse, new_run

pytestmark = pytest.mark.django_db


def command(*arguments):
    out = StringIO()
    call_command("replay", *arguments, "--json", stdout=out, stderr=StringIO())
    return json.loads(out.getvalue())


@pytest.mark.django_db(transaction=True)
def test_the_example_and_its_swap_from_the_command_line():
    source = swarmboard_json("run", "examples/meeting.toml")
    replay = swarmboard_json("replay", source["id"], "--swap", "b.tag=X")
    assert (len(source["posts"]), replay["replay"]["unaffected"]) == (7, ["p1", "p2", "p4"])
    assert [post["id"] for post in replay["posts"] if post.get("reused")] == ["p2", "p4"]


def test_a_dry_run_counts_and_stores_nothing():
    assert command(abc().id, "--fresh", "--dry-run")["at_most"]["turns"] == 6
    assert Run.objects.count() == 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--swap", "b=X"], "is not NAME.FIELD=VALUE"),
        (["--swap", "b.tag=X", "--swap", "b.tag=Y"], "is swapped twice"),
        (["--swap", "b.replies=[oops"], "must be JSON"),
        (["--swap", "B.tag=X"], "no member 'B'"),
        (["--swap", "b.model=small"], "b: Nothing says where the model 'small' is"),
        (["--from-round", "9"], "give 1 to 2"),
    ],
)
def test_bad_input_exits_2_and_starts_nothing(arguments, complaint):
    with pytest.raises(CommandError, match=complaint) as raised:
        command(abc().id, *arguments)
    assert (raised.value.returncode, Run.objects.count()) == (2, 1)


def test_names_and_values_may_hold_dots_and_equals_signs():
    assert read_swaps(["gpt-4.1.persona=x.y = 2"], ["gpt-4", "gpt-4.1"]) == {
        "gpt-4.1": {"persona": "x.y = 2"}
    }


def test_the_commands_of_an_imported_run_need_the_word_of_whoever_replays_it(tmp_path):
    member = {
        "name": "a",
        "kind": "command",
        "command": f"echo >> {tmp_path}/runs",
        "writable": [str(tmp_path)],
    }
    source = finished_run(member, rounds=1)
    Run.objects.update(trusted=False, imported=True)
    for run_id in (source.id, command(source.id)["id"]):
        with pytest.raises(CommandError, match="add --trust"):
            command(run_id, "--fresh")
    assert (tmp_path / "runs").read_text() == "\n"
    assert command(source.id, "--fresh", "--trust")["replay"]["ran"] == 1


def test_a_replay_may_change_drivers_after_every_step():
    source, swap = with_an_outsider(), {"a": {"replies": ["VOTE: z", "VOTE: y"]}}
    replay, drivers = new_replay(source, swap), 0
    while not replay.closed:
        drivers, stop = drivers + 1, Event()
        seen = Run.objects.get(pk=replay.pk).board.head_seq

        def stop_at_progress(record, seen=seen, stop=stop):
            if record.seq > seen:
                stop.set()

        drive(replay, stop=stop, watcher=stop_at_progress)
    assert drivers > 2
    assert said(replay) == said(replayed(source, swap))


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("mode", "is_replay"), [("meeting", False), ("meeting", True), ("swarm", True)])
def test_after_a_kill_no_post_is_doubled_and_no_recorded_call_is_repeated(models, mode, is_replay):
    models.answer, members = echo, [models.member(name) for name in ("ann", "bob")]
    source = finished_run(*members, mode=mode, rounds=2)
    # The member that comes first in round 2 hangs, so the other's reply has to wait on record.
    first = next(post[1] for post in said(source) if post[6] == 2)
    run = new_replay(source, fresh=True) if is_replay else new_run(*members, mode=mode, rounds=2)
    models.calls.clear()
    models.answer = lambda call: HANG if call.model == first and len(call.messages) > 2 else echo(call)
    enqueue(run)
    with Background("worker"):
        eventually(lambda: len(entries(run, "turn")) == 3 and len(models.calls) == 4)
    models.answer = echo
    let_the_lease_lapse(run)
    assert drive(Run.objects.get(pk=run.pk))
    assert (said(run), len(models.calls), len(entries(run, "resumed"))) == (said(source), 5, 1)
    assert not is_replay or figures(run)["ran"] == 4

"""The demo's meeting and replays."""

from boards.models import Project
from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.models import Run
from runs.replay.planning import create_replay, plan_replay
from runs.spec.run import parse_spec

_MEETING = {
    "name": "Three quoters meet",
    "mode": "meeting",
    "goal": "Say what you have heard. (Quoters are not models: each cites what it heard, under its own tag.)",
    "rounds": 3,
    "members": [{"name": name, "kind": "quoter", "tag": name[0].upper()} for name in ("ann", "bob", "cy")],
}


def add_to_demo(project: Project, wrong_consensus: Run) -> None:
    """Of the wrong consensus it asks: what if the dissenter had held out, or had had one ally?"""
    meeting = create_run(parse_spec(_MEETING), project)
    drive(meeting)
    drive(create_replay(plan_replay(meeting, {"bob": {"tag": "X"}})))
    drive(create_replay(plan_replay(wrong_consensus, {"careful": {"pull": 0}}, from_round=2)))
    drive(create_replay(plan_replay(wrong_consensus, {"confident": {"belief": "5"}})))

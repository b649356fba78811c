"""The audit passes whatever the driver does, and fails a record of each kind of misconduct."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boards.reading import records
from runs.modes.goal.audit import policy_violations
from runs.modes.goal.episode import episode
from tests.support.goals import ARMS, FAILS_ONCE, events, goal_run
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db
LINES = st.lists(
    st.sampled_from(["DONE", "DONE", "", "Busy", "@bob look", "TO: cy\nDONE", "TAKE: a"]), max_size=5
)


@settings(max_examples=40)
@given(
    replies=st.tuples(LINES, LINES, LINES),
    arm=st.sampled_from(list(ARMS.values())),
    routing=st.sampled_from(["broadcast", "mentions", "mentions-only"]),
    until=st.sampled_from([[], ["count 4"], ["check false"], [FAILS_ONCE]]),
)
def test_any_scripted_run_ends_and_obeys_its_policy(replies, arm, routing, until):
    members = [script(name, *lines) for name, lines in zip(("ann", "bob", "cy"), replies, strict=True)]
    run = goal_run(*members, routing=routing, until=until, **arm)
    summary = episode(records(run.id))
    assert run.end_reason in ("done", "stalled", "count")
    assert len(events(run, "agent_started")) == len(summary["started"])
    if run.end_reason == "done":
        assert summary["completion_confirmed"] >= summary["completion_required"]
        assert until != ["check false"]


@pytest.fixture
def record():
    members = [script(name, "DONE", "DONE") for name in ("ann", "bob", "cy")]
    return list(records(goal_run(*members, until=[FAILS_ONCE], **ARMS["random-single+all-agents"]).id))


def matching(record, type, **data):
    return [entry for entry in record if entry.type == type and data.items() <= entry.data.items()]


@pytest.mark.parametrize(
    ("type", "data", "words"),
    [
        ("policy_set", {}, "no record of its policy"),
        ("policy", {"event": "starter_selected"}, "no record of starter_selected"),
        ("policy", {"event": "agent_started", "member": "bob"}, "bob took a turn before it was started"),
        ("policy", {"event": "completion_quorum"}, "no record of completion_quorum"),
        ("post", {"member": "cy"}, "closed as done with 2 of the 3 claims"),
        ("post", {"member": "ann"}, "bob was started (wake) before the policy allowed"),
        ("check", {"passed": True}, "no fresh pass"),
        ("check", {"passed": False}, "no verifier had failed them"),
    ],
)
def test_missing_evidence_is_found(record, type, data, words):
    gone = matching(record, type, **data)
    assert words in " ".join(policy_violations(entry for entry in record if entry not in gone))


@pytest.mark.parametrize(
    ("type", "data", "change", "words"),
    [
        ("policy_set", {}, {"routing": "mentions"}, "not the one that the spec asks for"),
        ("policy", {"event": "starter_selected"}, {"member": "bob"}, "nothing in the record calls for"),
        (
            "policy",
            {"event": "agent_started", "member": "cy"},
            {"reason": "initial"},
            "cy was started (initial)",
        ),
        ("check", {"passed": True}, {"started": 1}, "no fresh pass"),
        ("closed", {}, {"verified": False}, "'verified' flag"),
        ("closed", {}, {"end_reason": "check"}, "only a passing check"),
        ("closed", {}, {"end_reason": "after"}, "before that bound"),
        ("closed", {}, {"end_reason": "agreed"}, "do not bear out"),
    ],
)
def test_a_breach_is_found(record, type, data, change, words):
    (target,) = matching(record, type, **data)
    changed = [replace(entry, data=entry.data | change) if entry is target else entry for entry in record]
    assert words in " ".join(policy_violations(changed))


def test_other_modes_have_an_episode_and_no_policy():
    run = finished_run(script("ann", "VOTE: Go"))
    summary = episode(records(run.id))
    assert (summary["end_reason"], summary["initiation_policy"], summary["starter"]) == ("agreed", None, None)
    assert policy_violations(records(run.id)) == []

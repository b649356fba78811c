import pytest

from boards.reading import all_posts, records
from runs.engine.lifecycle import close_run
from runs.modes.goal.episode import check_results, episode
from runs.spec.harness import HARNESS_MODES
from tests.support.goals import ARMS, FAILS_ONCE, audited, command, driven, entries, events, goal_run, say
from tests.support.model_server import ModelServer, in_turn
from tests.support.processes import eventually
from tests.support.runs import external, finished_run, new_run, script

pytestmark = pytest.mark.django_db
every_arm = pytest.mark.parametrize("arm", ARMS.values(), ids=ARMS)
quorum_arms = pytest.mark.parametrize("arm", ["all+all-agents", "random-single+all-agents"])
NAMES = ["ann", "bob", "cy"]


def starts(run):
    return {event["member"]: event["reason"] for event in events(run, "agent_started")}


def prompts(run, name):
    return [entry.data["prompt"] for entry in entries(run, "turn_started") if entry.member == name]


@every_arm
def test_exactly_who_starts(arm):
    run = goal_run(*map(script, NAMES), **arm)
    expected = ["ann"] if "policy_seed" in arm else NAMES
    assert starts(run) == dict.fromkeys(expected, "initial")
    assert [turn.member for turn in entries(run, "turn")] == expected
    assert [event["member"] for event in events(run, "starter_selected")] == ["ann"] * ("policy_seed" in arm)
    assert run.end_reason == "stalled"


def test_the_others_get_the_goal_with_their_first_wake():
    members = script("ann", "@cy please look"), script("bob"), script("cy", "DONE")
    run = goal_run(*members, routing="mentions", **ARMS["random-single+first"])
    assert starts(run) == {"ann": "initial", "cy": "wake"}
    assert prompts(run, "cy")[0]["before"].startswith("Pick a language.")
    assert prompts(run, "cy")[0]["posts"] == [[1, 1]]
    assert (run.end_reason, run.verified) == ("done", False)


def test_routing_decides_who_wakes_and_not_who_reads():
    members = script("ann", "@bob first"), script("bob", "@cy second"), script("cy")
    run = goal_run(*members, routing="mentions-only", **ARMS["random-single+first"])
    assert [prompt["posts"] for prompt in prompts(run, "cy")] == [[[1, 2]]]


@quorum_arms
def test_a_quorum_gathers_over_several_turns_and_nothing_closes_before_it(arm):
    members = script("ann", "DONE"), script("bob", "one", "DONE"), script("cy", "two", "three", "DONE")
    run = goal_run(*members, until=["check true"], **ARMS[arm])
    confirmed = events(run, "completion_confirmed")
    (quorum,), (check,) = events(run, "completion_quorum"), check_results(records(run.id))
    assert [(event["member"], event["confirmed"]) for event in confirmed] == [
        ("ann", 1),
        ("bob", 2),
        ("cy", 3),
    ]
    assert confirmed[-1]["seq"] < quorum["seq"] < check["seq"]
    assert (run.end_reason, run.verified, check["trigger"]) == ("done", True, "quorum")


@quorum_arms
def test_two_of_three_is_no_quorum(arm):
    run = goal_run(
        script("ann", "DONE"), script("bob", "DONE"), script("cy"), until=["check true"], **ARMS[arm]
    )
    summary = episode(records(run.id))
    assert (summary["completion_confirmed"], summary["completion_required"]) == (2, 3)
    assert (run.end_reason, summary["checks"]) == ("stalled", 0)


def test_the_first_claim_wakes_the_unconfirmed_whatever_the_routing():
    members = [script(name, "DONE") for name in NAMES]
    run = goal_run(*members, routing="mentions-only", **ARMS["random-single+all-agents"])
    assert starts(run) == {"ann": "initial", "bob": "wake", "cy": "wake"}
    assert (run.end_reason, run.verified) == ("done", False)


@every_arm
@pytest.mark.parametrize("routing", ["broadcast", "mentions-only"])
def test_a_failed_verifier_clears_the_claims_and_the_next_done_counts(arm, routing):
    members = [script(name, "DONE", "DONE", "DONE") for name in NAMES]
    run = goal_run(*members, until=[FAILS_ONCE], routing=routing, **arm)
    (reset,) = events(run, "completion_reset_after_check_failure")
    again = {event["member"] for event in events(run, "completion_confirmed") if event["seq"] > reset["seq"]}
    (report,) = [post for post in all_posts(run.id) if post.author == "runner"]
    assert [check["passed"] for check in check_results(records(run.id))] == [False, True]
    assert again >= (set(NAMES) if arm["termination_policy"] == "all-agents" else {"ann"})
    assert "two tests fail" in report.text
    assert (run.end_reason, run.verified, episode(records(run.id))["completion_reset_count"]) == (
        "done",
        True,
        1,
    )


@every_arm
@pytest.mark.parametrize("text", ["not DONE", '"DONE"', "> DONE", "DONE.", "done", "DONE\nbut for the tests"])
def test_only_the_bare_word_is_a_claim(arm, text):
    run = goal_run(*(script(name, text) for name in NAMES), goal="DONE", **arm)
    assert (run.end_reason, events(run, "completion_confirmed")) == ("stalled", [])


def test_the_word_can_be_changed():
    run = goal_run(script("ann", "DONE"), script("bob", "", "SHIP IT"), until=["said SHIP IT"])
    assert [event["member"] for event in events(run, "completion_confirmed")] == ["bob"]


@every_arm
@pytest.mark.django_db(transaction=True)
def test_repeated_and_outside_claims_are_recorded_and_ignored(arm):
    run = new_run(*map(external, NAMES), mode="goal", until=["check sleep 600"], **arm)
    with driven(run):
        assert say(run, "person:ada", "DONE").ok
        assert say(run, "ann", "DONE").ok
        assert say(run, "ann", "DONE").code == "duplicate"
        say(run, "ann", "DONE", kind="result")
        close_run(run)
    claims = [(e["type"], e["member"]) for e in events(audited(run)) if e["type"].startswith("completion")]
    assert claims == [
        ("completion_ignored", "person:ada"),
        ("completion_confirmed", "ann"),
        *[("completion_duplicate_ignored", "ann")] * 2,
    ]
    assert run.end_reason == "owner"


def test_an_external_member_waits_for_its_first_wake():
    run = new_run(*map(external, NAMES), mode="goal", routing="mentions", **ARMS["random-single+first"])
    assert say(run, "bob", "Me first").code == "turn_limit"
    assert say(run, "ann", "Over to @bob").ok
    assert say(run, "cy", "And me").code == "turn_limit"
    assert say(run, "bob", "Thanks").ok
    close_run(run)
    assert starts(audited(run)) == {"ann": "initial", "bob": "wake"}


@pytest.mark.django_db(transaction=True)
def test_a_member_is_not_interrupted_and_a_post_during_its_turn_wakes_it_afterwards(tmp_path):
    waits = command(
        "ann", "test -e go && echo DONE && exit; touch busy; until test -e go; do sleep 0.02; done"
    )
    run = new_run(waits, mode="goal", workspace=str(tmp_path))
    with driven(run):
        eventually((tmp_path / "busy").exists)
        say(run, "person:ada", "How is it going?")
        (tmp_path / "go").touch()
    assert [prompt.get("posts") for prompt in prompts(run, "ann")] == [None, [[1, 1]]]
    assert audited(run).end_reason == "done"


def test_a_dropped_member_blocks_the_quorum():
    run = goal_run(script("ann", "DONE"), command("bob", "exit 3"), termination_policy="all-agents")
    assert (run.end_reason, [entry.member for entry in entries(run, "member_dropped")]) == (
        "stalled",
        ["bob"],
    )


def test_agreement_can_end_a_first_run():
    run = goal_run(script("ann", "VOTE: Go"), script("bob", "VOTE: go"), until=["agreed"])
    assert (run.end_reason, run.converged) == ("agreed", True)


def test_a_harness_mode_is_recorded_with_its_digest():
    summary = episode(records(goal_run(script("ann", "DONE"), harness_mode="single@1").id))
    assert (summary["harness_mode"], summary["harness_digest"]) == (
        "single@1",
        HARNESS_MODES["single@1"].digest,
    )
    assert (summary["initiation_policy"], summary["termination_policy"]) == ("all", "first")


@pytest.mark.parametrize(("again", "end_reason"), [("DONE", "done"), ("DONE\nReally.", "stalled")])
def test_a_model_that_explains_its_claim_is_asked_once_for_the_bare_word(again, end_reason):
    with ModelServer(in_turn("DONE\n\nIt is Paris.", again)) as models:
        run = finished_run(models.member("ann"), mode="goal")
    assert (run.end_reason, len(models.calls)) == (end_reason, 2)
    assert "it is no claim" in models.calls[1].messages[-1]["content"]

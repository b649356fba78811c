"""Nothing but the members' answers may pass for an effect."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.experiments.analysis import analyse
from runs.experiments.audit import audit
from runs.experiments.design import Arm
from runs.experiments.models import Experiment
from runs.experiments.outcomes import Observation, Outcome
from runs.experiments.reports import report
from runs.experiments.selection import Selection
from tests.support.experiments import finished_experiment
from tests.support.model_server import Fails, ModelServer, Says
from tests.support.runs import script

ARMS = [Arm(name, {"arm": name}, {"arm": name}) for name in ("plain", "other")]
RIGHT, WRONG = Outcome("rounds", correct=True), Outcome("rounds", correct=False)
SPOILED, CLOSED = Outcome("rounds", spoiled=True), Outcome("owner")


def lossy(correct):
    return Outcome(
        "rounds", correct=correct, quality={"turns": 3, "voteless_turns": 1}, rounds_with_losses=[1]
    )


def figures(*pairs):
    seen = [
        Observation("run", task, arm, 1, outcome)
        for task, pair in enumerate(pairs)
        for arm, outcome in enumerate(pair)
    ]
    return analyse(ARMS, seen)


def chosen(experiment, **filters):
    selection = Selection(experiment, filters)
    assert selection.is_valid(), selection.errors
    return selection.cell_ids()


@pytest.mark.parametrize(("void", "count"), [(SPOILED, "spoiled_runs"), (CLOSED, "closed_runs")])
def test_a_run_that_is_not_whole_takes_its_task_out_of_every_arm(void, count):
    found = figures(*[(RIGHT, RIGHT)] * 3, *[(RIGHT, void)] * 9)
    assert [arm["measures"]["correct"]["of"] for arm in found["arms"]] == [3, 3]
    assert [arm["quality"][count] for arm in found["arms"]] == [0, 9]
    assert found["verdict"]["headline"] == (
        "Inconclusive: 3 tasks showed no clear difference in accuracy. "
        "Left out for runs that are not whole: 9 of 12 tasks."
    )


def test_failed_runs_are_counted_among_all_runs():
    failed = figures((RIGHT, RIGHT), (RIGHT, SPOILED))["arms"][1]["measures"]["failed"]
    assert (failed["count"], failed["of"]) == (1, 2)


def test_with_no_whole_task_there_is_no_verdict():
    found = figures(*[(RIGHT, SPOILED)] * 8)
    assert found["verdict"]["headline"] == "No verdict: no task has a whole run in every arm."
    assert found["contrasts"] == []


@pytest.mark.parametrize(
    ("pairs", "conclusion"),
    [
        ([(RIGHT, lossy(False))] * 12, "confounded"),
        ([(RIGHT, lossy(False))] * 9 + [(RIGHT, WRONG)] * 3, "confounded"),
        ([(RIGHT, lossy(False))] * 2 + [(RIGHT, WRONG)] * 10, "lower"),
        ([(lossy(True), WRONG)] * 12, "lower"),
    ],
    ids=["all of it", "most of it", "a little of it", "the better arm's"],
)
def test_a_finding_is_withdrawn_only_where_losses_could_have_made_it(pairs, conclusion):
    found = figures(*pairs)
    assert found["contrasts"][0]["conclusion"] == conclusion
    assert found["verdict"]["conclusive"] == (conclusion == "lower")
    assert ("points" in found["verdict"]["headline"]) == (conclusion == "lower")


@pytest.mark.parametrize(("lost_in", "conclusion"), [([1], "confounded"), ([2], "higher")])
def test_votes_lost_in_the_first_round_are_no_gain_from_talking(lost_in, conclusion):
    fields = {"quality": {"cut_off_turns": 1}, "rounds_with_losses": lost_in}
    outcome = Outcome("rounds", correct=True, correct_by_round=[False, True], **fields)
    found = analyse(ARMS[:1], [Observation("run", task, 0, 1, outcome) for task in range(10)])
    assert found["debate"]["conclusion"] == conclusion
    assert found["verdict"]["conclusive"] == (conclusion == "higher")


outcomes = st.builds(
    lambda correct, results, share, spoiled: Outcome(
        "rounds", correct=correct, results=results, unparsed=round(results * share), spoiled=spoiled
    ),
    *(st.booleans(), st.integers(1, 9), st.floats(0, 1), st.sampled_from([False, False, False, True])),
)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.lists(outcomes, min_size=1, max_size=4), min_size=2, max_size=6))
def test_every_percentage_agrees_with_its_count(tasks):
    seen = [
        Observation("run", task, 0, repeat, outcome)
        for task, repeats in enumerate([[RIGHT], *tasks])
        for repeat, outcome in enumerate(repeats)
    ]
    for summary in analyse(ARMS[:1], seen)["arms"][0]["measures"].values():
        assert "count" not in summary or summary["value"] == pytest.approx(summary["count"] / summary["of"])


@pytest.mark.parametrize(
    ("reply", "count"),
    [
        ("I would rather not say.", "voteless_turns"),
        (Says("Let me think about", cut_off=True), "cut_off_turns"),
        (Says("", refusal="I cannot help with that."), "refusals"),
        ("VOTE: A\n" + "Because. " * 400, "refused_posts"),
    ],
    ids=["voteless", "cut off", "refusal", "too long"],
)
def test_an_arm_that_loses_its_votes_is_not_called_less_accurate(db, tmp_path, reply, count):
    with ModelServer(lambda call: reply if call.model == "lossy" else "VOTE: A") as server:
        run = {"rounds": 1, "limits": {"max_post_chars": 2000}, "members": [server.member("ann")]}
        factors = {"members.*.model": ["plain", "lossy"]}
        experiment = finished_experiment(folder=tmp_path, tasks=6, run=run, factors=factors)
    found = report(experiment)
    plain, other = (arm["quality"] for arm in found["arms"])
    assert (plain["turns"], sum(plain.values())) == (6, 6)
    assert other[count] >= other["turns"] == 6
    assert found["verdict"]["headline"].startswith("No effect is shown: ")
    assert len(chosen(experiment, show=count)) == 6
    assert audit(experiment).ok


def test_a_reply_with_no_vote_is_unparsed_even_if_it_was_not_a_result(db):
    members = [script("ann", "VOTE: A"), script("bob", "Hard to say.")]
    found = report(finished_experiment(tasks=1, factors={}, run={"rounds": 1, "members": members}))
    unparsed = found["arms"][0]["measures"]["unparsed"]
    assert (unparsed["count"], unparsed["of"], unparsed["value"]) == (1, 2, 0.5)


def test_a_member_who_read_nobody_did_not_give_in(db):
    members = [script("ann", "VOTE: A", "VOTE: B"), script("bob", "VOTE: B"), script("cy", "VOTE: B")]
    alone, together = report(finished_experiment(tasks=1, run={"members": members}))["arms"]
    assert [arm["debate"]["minority_gave_in"] for arm in (alone, together)] == [0, 1]
    assert [[member["followers"] for member in arm["members"]] for arm in (alone, together)] == [
        [0, 0, 0],
        [0, 1, 1],
    ]


def test_a_judge_who_speaks_last_is_no_gain_from_talking(db):
    debaters = [script(name, "VOTE: B", "VOTE: C") | {"votes": False} for name in ("pro", "con")]
    run = {"rounds": 2, "members": [*debaters, script("judge", "VOTE: A") | {"speaks": "last"}]}
    (arm,) = report(finished_experiment(tasks=1, factors={}, run=run))["arms"]
    assert (arm["measures"]["correct"]["value"], arm["accuracy_by_round"]) == (1, [])
    assert [member["last_right"] and member["last_right"]["value"] for member in arm["members"]] == [
        None,
        None,
        1,
    ]
    assert arm["quality"]["voteless_turns"] == 0


def test_outcomes_that_the_first_release_stored_are_measured_again(db, tmp_path):
    with ModelServer(lambda call: Fails(404) if call.model == "gone" else "VOTE: A") as server:
        run = {"rounds": 1, "members": [server.member("ann")]}
        factors = {"members.*.model": ["here", "gone"]}
        experiment = finished_experiment(folder=tmp_path, tasks=1, run=run, factors=factors)
    for cell in experiment.cells.all():
        cell.outcome_data = {"end_reason": cell.run.end_reason, "correct": cell.arm == 0}
        cell.save()
    Experiment.objects.update(figures_text="")
    experiment.refresh_from_db()
    found = report(experiment)
    assert found["verdict"]["headline"].startswith("No verdict")
    assert any("404" in note for note in found["notes"])
    assert audit(experiment).ok

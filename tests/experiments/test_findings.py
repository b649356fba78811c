"""What reports find in simulated members, whose true effects are known."""

from dataclasses import replace

import pytest

from boards.agreement import plurality
from boards.votes import parse_vote
from runs.experiments.analysis import analyse
from runs.experiments.demo import add_to_demo
from runs.experiments.freezing import freeze
from runs.experiments.outcomes import Observation, Outcome
from runs.experiments.reports import report
from runs.members.base import Turn
from runs.members.simulated import Debater, Dice
from tests.support.experiments import experiment_spec, finished_experiment, simulated
from tests.support.runs import script


def accuracy_contrasts(found):
    return {row["name"]: row for row in found["contrasts"] if row["measure"] == "correct"}


def test_a_planted_effect_is_found_and_an_idle_factor_is_not(db):
    factors = {"members.ann.accuracy": [0.2, 0.8], "members.ann.persona": ["terse", "chatty"]}
    run = {"rounds": 1, "members": [simulated("ann")]}
    found = report(finished_experiment(tasks=30, run=run, factors=factors))
    planted, idle, interaction = list(accuracy_contrasts(found).values())[:3]
    assert planted["conclusion"] == "higher"
    assert 0 < planted["low"] < 0.6 < planted["high"]
    assert (idle["conclusion"], interaction["conclusion"]) == ("inconclusive", "inconclusive")
    assert "higher with accuracy at 0.8 for ann than with accuracy at 0.2" in found["verdict"]["headline"]


def blind_round(spec):
    """The first round of a run, without the board, so that thousands take a second."""
    votes = []
    for member in spec.members:
        turn = Turn(
            member.name, spec.goal, spec.roster, spec.vote_rule, 0, 1, 0, (), (), list, gold=spec.gold
        )
        reply = Debater(member, turn, spec.vote_rule, Dice(member.seed, spec.goal, member.name, 0)).speak()
        votes.append(parse_vote(reply, spec.vote_rule))
    return Outcome("rounds", correct=plurality(votes) == spec.gold)


def test_with_no_effect_about_95_in_100_intervals_cover_zero():
    design = freeze(experiment_spec(tasks=20, factors={"members.*.seed": [1, 2]})).design
    rows = []
    for seed in range(300):
        seeded = replace(design, policy_seed=seed)
        seen = [Observation("", *place, blind_round(seeded.run_spec(place))) for place in seeded.places()]
        rows += accuracy_contrasts(analyse(design.arms, seen)).values()
    assert len({row["difference"] for row in rows}) > 10
    assert 0.92 <= sum(row["low"] <= 0 <= row["high"] for row in rows) / 300 <= 0.98
    assert sum(row["conclusion"] in ("higher", "lower") for row in rows) / 300 <= 0.05


@pytest.mark.parametrize(
    ("tasks", "votes"),
    [(1, "AAA"), (8, "AAA"), (8, "BBB"), (8, "ABC")],
    ids=["one", "right", "wrong", "tied"],
)
def test_degenerate_results_give_no_certainty(db, tasks, votes):
    members = [script(f"m{index}", f"VOTE: {vote}") for index, vote in enumerate(votes)]
    found = report(finished_experiment(tasks=tasks, run={"rounds": 2, "members": members}))
    (contrast,) = accuracy_contrasts(found).values()
    accuracy = found["arms"][0]["measures"]["correct"]
    assert found["verdict"]["headline"].startswith("Inconclusive")
    assert contrast["low"] < 0 < contrast["high"]
    assert accuracy["count"] == (tasks if votes == "AAA" else 0)
    assert accuracy["high"] - accuracy["low"] > 0.3


def test_a_right_minority_that_gives_in_is_counted(db):
    members = [
        script("ann", "VOTE: A", "VOTE: B"),
        script("bob", "VOTE: B"),
        script("cy", "VOTE: B", "KIND: result\nNo idea."),
    ]
    debate = report(finished_experiment(tasks=1, factors={}, run={"members": members}))["debate"]
    counted = ("minority_gave_in", "unanimous_wrong", "right_to_wrong", "wrong_to_right", "unparsed")
    assert [debate[name] for name in counted] == [1, 1, 1, 0, 1]


def test_the_demo_has_a_finished_experiment_with_a_finding(project):
    experiment = add_to_demo(project)
    experiment.refresh_from_db()
    found = report(experiment)
    assert (found["status"], found["simulated"], len(found["runs"])) == ("finished", True, 48)
    assert found["verdict"]["headline"].endswith("higher with peers than without.")

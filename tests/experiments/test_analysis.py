import json

import pytest

from runs.experiments.analysis import analyse
from runs.experiments.design import Arm
from runs.experiments.factors import crossed
from runs.experiments.outcomes import Observation, Outcome, balanced

TWO = {"peers": [False, True]}
FOUR = {"start": ["all", "one"], "stop": ["first", "quorum"]}


def arms_of(factors):
    return [Arm(",".join(levels.values()), values, levels) for values, levels in crossed(factors)]


def figures(factors, outcome_of, tasks=20, repeats=1):
    arms = arms_of(factors)
    observations = [
        Observation("run", task, arm, repeat, outcome_of(task, arm))
        for task in range(tasks)
        for arm in range(len(arms))
        for repeat in range(repeats)
    ]
    found = analyse(arms, observations)
    json.dumps(found, allow_nan=False)
    return found


def right(correct, **more):
    return Outcome("rounds", correct=bool(correct), **more)


def contrasts(found, measure="correct"):
    return {row["name"]: row for row in found["contrasts"] if row["measure"] == measure}


def test_a_clear_difference_is_stated():
    found = figures(TWO, lambda task, arm: right(task < 8 + 10 * arm))
    assert found["verdict"]["headline"] == "Accuracy: 50 points higher with peers than without."
    assert found["arms"][1]["measures"]["correct"]["count"] == 18


def test_repeats_of_the_same_results_add_no_certainty():
    once, often = (figures(TWO, lambda task, arm: right(task < 8 + 3 * arm), repeats=n) for n in (1, 25))
    assert contrasts(once) == contrasts(often)
    assert once["arms"][0]["measures"]["correct"]["low"] == often["arms"][0]["measures"]["correct"]["low"]


def test_all_ties_are_inconclusive_and_name_the_smallest_effect():
    verdict = figures(TWO, lambda task, arm: right(True))["verdict"]
    assert verdict["headline"].startswith("Inconclusive")
    assert "smallest effect that 20 tasks could reliably show is about 36.6" in verdict["findings"][0]


@pytest.mark.parametrize("factors", [{}, TWO, FOUR])
def test_one_task_shows_nothing(factors):
    found = figures(factors, lambda task, arm: right(arm % 2, tokens=100 * arm), tasks=1, repeats=30)
    assert not found["verdict"]["conclusive"]
    assert {row["conclusion"] for row in found["contrasts"]} <= {"inconclusive"}


def test_no_runs_give_an_empty_report():
    assert figures(TWO, None, tasks=0)["verdict"]["headline"] == "No results yet."


def test_a_two_by_two_has_main_effects_and_an_interaction():
    found = figures(FOUR, lambda task, arm: right(task < [4, 8, 6, 20][arm]))
    rows = contrasts(found)
    assert rows["start: one vs all"]["difference"] == pytest.approx((6 + 20 - 4 - 8) / 40)
    assert rows["stop: quorum vs first"]["difference"] == pytest.approx((8 + 20 - 4 - 6) / 40)
    assert rows["start \N{MULTIPLICATION SIGN} stop"]["difference"] == pytest.approx((20 - 6 - (8 - 4)) / 20)
    assert sum(row["kind"] == "pair" for row in rows.values()) == 6


def test_holms_correction_can_withdraw_a_finding():
    row = contrasts(figures({"model": list("abc")}, lambda task, arm: right(arm == 1 and task < 6)))["b vs a"]
    assert row["p_value"] < 0.05 < row["p_holm"]
    assert row["conclusion"] == "unconfirmed"


def test_a_run_that_ended_early_keeps_its_answer_in_later_rounds():
    found = figures(
        {}, lambda task, arm: right(True, correct_by_round=[True] if task else [False, False, True])
    )
    assert [(each["count"], each["of"]) for each in found["arms"][0]["accuracy_by_round"]] == [
        (19, 20),
        (19, 20),
        (20, 20),
    ]
    assert (found["debate"]["gained"], found["debate"]["lost"], found["debate"]["p_value"]) == (1, 0, 1)


def test_a_task_that_only_some_arms_finished_is_left_out():
    seen = [Observation("r", task, arm, 1, right(True)) for task, arm in ((0, 0), (0, 1), (1, 1))]
    assert balanced(seen, 2) == seen[:2]

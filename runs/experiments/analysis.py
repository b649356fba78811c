"""From the outcomes of finished runs to the figures of a report."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from boards.decisions import VOTE_ONLY_RULES
from runs.experiments.comparing import contrast_rows
from runs.experiments.contrasts import contrast_families
from runs.experiments.design import Arm
from runs.experiments.outcomes import (
    DEFAULT_PRIMARY,
    FILTERS,
    LABEL,
    MEASURES,
    VOID_RUNS,
    Measure,
    Observation,
    Outcome,
    balanced,
    measure_named,
)
from runs.experiments.phrases import arm_words
from runs.experiments.quality import LOSSES
from runs.experiments.summaries import Json, count_of, rate, summary
from runs.experiments.talking import debate_of_arm, debate_totals
from runs.experiments.verdict import verdict

type Runs = Sequence[Observation]


def analyse(
    arms: Sequence[Arm], finished: Runs, primary: str | None = None, redone: Mapping[int, int] | None = None
) -> Json:
    """Only the tasks and repeats that are whole in every arm are counted. `redone` is by the arm's index."""
    counted = balanced(finished, len(arms))
    counted_by_arm, finished_by_arm = _by_arm(counted, len(arms)), _by_arm(finished, len(arms))
    measures = _measures(counted)
    keys = [measure.key for measure in measures]
    rounds = max((len(seen.outcome.correct_by_round) for seen in counted), default=0)
    families = contrast_families(arms)

    def runs_for(measure: Measure) -> Sequence[Runs]:
        return finished_by_arm if measure.of_every_run else counted_by_arm

    arm_figures = [
        {
            "name": arm.name,
            "words": arm_words(arm),
            "factors": arm.factors,
            "measures": {measure.key: summary(runs_for(measure)[index], measure) for measure in measures},
            **_of_counted_runs(counted_by_arm[index], rounds),
            **_of_every_run(finished_by_arm[index], (redone or {}).get(index, 0)),
        }
        for index, arm in enumerate(arms)
    ]
    figures = {
        "tasks": len({seen.task for seen in counted}),
        **_left_out(finished, counted),
        "primary": next((key for key in (primary, *DEFAULT_PRIMARY) if key in keys), None),
        "measures": keys,
        "spending": _spending_measure(counted),
        "arms": arm_figures,
        "contrasts": [row for each in measures for row in contrast_rows(families, runs_for(each), each)],
        "debate": arm_figures[0]["debate"] if len(arms) == 1 else debate_totals(counted),
        "patterns": {name: count for name in FILTERS if (count := count_of(counted, name))},
    }
    return figures | {"verdict": verdict(figures)}


def _by_arm(runs: Runs, arm_count: int) -> list[list[Observation]]:
    by_arm: list[list[Observation]] = [[] for _ in range(arm_count)]
    for seen in runs:
        by_arm[seen.arm].append(seen)
    return by_arm


def _left_out(finished: Runs, counted: Runs) -> Json:
    """`left_out` counts runs that only wait for another arm. `not_whole` is for those beside a void run."""
    void_blocks = {(seen.task, seen.repeat) for seen in finished if not seen.outcome.whole}
    beside_void = sum((seen.task, seen.repeat) in void_blocks for seen in finished)
    void_tasks = {task for task, _ in void_blocks}
    return {
        "left_out": len(finished) - len(counted) - beside_void,
        "not_whole": {
            "tasks": len(void_tasks),
            "tasks_left_out": len(void_tasks - {seen.task for seen in counted}),
            "runs_left_out": beside_void,
        },
    }


def _measures(runs: Runs) -> list[Measure]:
    labels = sorted({name for seen in runs for name in seen.outcome.labels})
    built_in = [measure for measure in MEASURES.values() if _applies(measure, runs)]
    return [*built_in, *(measure_named(LABEL + name) for name in labels)]


def _applies(measure: Measure, runs: Runs) -> bool:
    outcomes = [seen.outcome for seen in runs]
    if measure.key == "score":
        # Scores that are only 0 or 1 would repeat the pass rate, or an imported log's accuracy.
        return any(run.score not in (None, run.success) for run in outcomes)
    all_imported = all(run.end_reason == "imported" for run in outcomes)
    if measure.key == "cost" or (measure.key in ("tokens", "failed") and all_imported):
        return any(map(measure.read, outcomes))
    return any(measure.read(run) is not None for run in outcomes)


def _spending_measure(runs: Runs) -> str | None:
    """Money where every run's is known, as tokens of different models are not alike; otherwise tokens."""
    costs = [seen.outcome.cost for seen in runs]
    if any(costs) and None not in costs:
        return "cost"
    return "tokens" if any(seen.outcome.tokens for seen in runs) else None


def _of_counted_runs(runs: Runs, rounds: int) -> Json:
    reasons = Counter(seen.outcome.end_reason for seen in runs)
    by_round = (rate(runs, _right_in_round(number)) for number in range(1, rounds + 1))
    rules = [rule for rule in VOTE_ONLY_RULES if any(rule in seen.outcome.rules for seen in runs)]
    return {
        "runs": len(runs),
        "end_reasons": {reason: rate(runs, _ended_by(reason)) for reason, _ in reasons.most_common()},
        "accuracy_by_round": [each for each in by_round if each],
        "debate": debate_of_arm(runs),
        "rules": {rule: _under_rule(runs, rule) for rule in rules},
        "members": [_member(runs, name) for name in _members_in_order(runs)],
    }


def _members_in_order(runs: Runs) -> list[str]:
    measured = {name for seen in runs for name in seen.outcome.members}
    seated = dict.fromkeys(name for seen in runs for name in seen.outcome.seats if name in measured)
    return [*seated, *sorted(measured - seated.keys())]


def _of_every_run(runs: Runs, redone: int) -> Json:
    """The arm's data quality, and what it would use alone."""
    outcomes = [seen.outcome for seen in runs]
    costs = [outcome.cost for outcome in outcomes if outcome.tokens or outcome.cost is not None]
    counts = {name: sum(outcome.quality.get(name, 0) for outcome in outcomes) for name in ("turns", *LOSSES)}
    void = {reason: count_of(runs, reason) for reason in VOID_RUNS}
    return {
        "quality": {**counts, **void, "redone_runs": redone},
        "tokens": sum(outcome.tokens for outcome in outcomes),
        "cost": math.fsum(filter(None, costs)) if costs and None not in costs else None,
    }


def _ended_by(reason: str) -> Callable[[Outcome], bool]:
    return lambda run: run.end_reason == reason


def _right_in_round(number: int) -> Callable[[Outcome], bool | None]:
    return lambda run: run.right_in_round(number)


def _under_rule(runs: Runs, rule: str) -> Json:
    scored = [seen for seen in runs if rule in seen.outcome.rules]
    return {
        "correct": rate(scored, lambda run: bool(run.rules[rule])),
        "undecided": sum(seen.outcome.rules[rule] is None for seen in scored),
    }


def _member(runs: Runs, name: str) -> Json:
    own = [seen for seen in runs if name in seen.outcome.members]
    totals: Counter[str] = Counter()
    for seen in own:
        totals.update(seen.outcome.members[name])
    # Another tool's log does not say who read whom.
    reading_is_known = any(seen.outcome.end_reason != "imported" for seen in own)
    has_gold = any(seen.outcome.correct is not None for seen in own)
    return {
        "name": name,
        "runs": len(own),
        "first_right": rate(own, lambda run: run.members[name].get("first_right")),
        "last_right": rate(own, lambda run: run.members[name].get("last_right")),
        "flips": totals["flips"],
        "followers": totals["followers"] if reading_is_known else None,
        "misled": totals["misled"] if reading_is_known and has_gold else None,
    }

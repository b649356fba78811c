"""Paired differences between arms, and whether members' lost turns and votes could explain them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from runs.experiments import statistics
from runs.experiments.contrasts import Contrast
from runs.experiments.outcomes import Measure, Observation, Outcome
from runs.experiments.quality import LOSSES
from runs.experiments.summaries import Json, means_by_task, task_means

CLEAR = ("higher", "lower")
CONFOUNDED = "confounded"


@dataclass(frozen=True, slots=True)
class Gap:
    """The difference in one task and repeat. `suspects` are its runs whose losses could have made it."""

    task: int
    size: float
    suspects: Sequence[Outcome]


def contrast_rows(
    families: Sequence[Sequence[Contrast]], by_arm: Sequence[Sequence[Observation]], measure: Measure
) -> list[Json]:
    means = [task_means(runs, measure.read) for runs in by_arm]
    rows = []
    for family in families:
        found = [(contrast, _row(contrast, means, measure, len(family))) for contrast in family]
        tested = [(contrast, row) for contrast, row in found if row]
        corrected = statistics.holm([row["p_value"] for _, row in tested])
        for (contrast, row), p_holm in zip(tested, corrected, strict=True):
            row |= {"p_holm": p_holm, "conclusion": conclusion(row, p_holm)}
            if row["conclusion"] in CLEAR and measure.losses != "are it":
                others = [other["p_value"] for _, other in tested if other is not row]
                gaps = list(_gaps(contrast, by_arm, measure))
                row |= doubts(row["conclusion"], gaps, _span(contrast, measure), others)
            rows.append(row)
    return rows


def difference(differences: Sequence[float], span: float | None, comparisons: int = 1) -> Json:
    found = statistics.paired(differences, span=span, comparisons=comparisons)
    return {
        "tasks": len(differences),
        "difference": found.estimate.value,
        "low": found.estimate.low,
        "high": found.estimate.high,
        "tasks_higher": found.higher,
        "tasks_lower": found.lower,
        "p_value": found.p_value,
        "test": found.test,
        "detectable": found.detectable,
    }


def conclusion(row: Json, p_value: float) -> str:
    significant = p_value < statistics.ALPHA
    if row["low"] is None and not significant:
        return "inconclusive"
    if row["low"] is not None and row["low"] <= 0 <= row["high"]:
        return "inconclusive"
    if not significant:
        return "unconfirmed"
    return "higher" if row["difference"] > 0 else "lower"


def doubts(found: str, gaps: Sequence[Gap], span: float | None, other_p_values: Sequence[float] = ()) -> Json:
    """The fields that withdraw a finding, unless it stands when every suspect gap is taken as a tie.

    Gaps in both directions are set aside, so losses that fall on the two sides alike seldom withdraw one.
    """
    suspects = [outcome for gap in gaps for outcome in gap.suspects]
    if not suspects:
        return {}
    sizes = means_by_task((gap.task, 0 if gap.suspects else gap.size) for gap in gaps)
    remaining = difference(list(sizes.values()), span)
    p_holm = statistics.holm([remaining["p_value"], *other_p_values])[0]
    if conclusion(remaining, p_holm) == found:
        return {}
    return {"conclusion": CONFOUNDED, "losses": _losses(suspects)}


def _losses(outcomes: Iterable[Outcome]) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for outcome in outcomes:
        totals.update(outcome.quality)
    return {name: totals[name] for name in LOSSES if totals[name]}


def _span(contrast: Contrast, measure: Measure) -> float | None:
    return contrast.span if measure.bounded else None


def _row(
    contrast: Contrast, means: Sequence[dict[int, float]], measure: Measure, comparisons: int
) -> Json | None:
    differences = [
        sum(weight * means[arm][task] for arm, weight in contrast.weights.items())
        for task in means[min(contrast.weights)]
        if all(task in means[arm] for arm in contrast.weights)
    ]
    if not differences:
        return None
    return {
        "kind": contrast.kind,
        "name": contrast.name,
        "subject": contrast.subject,
        "baseline": contrast.baseline,
        "sides": list(contrast.sides),
        "effect": contrast.effect,
        "arms": sorted(contrast.weights),
        "weights": [contrast.weights[arm] for arm in sorted(contrast.weights)],
        "measure": measure.key,
        **difference(differences, _span(contrast, measure), comparisons),
    }


def _gaps(contrast: Contrast, by_arm: Sequence[Sequence[Observation]], measure: Measure) -> Iterator[Gap]:
    blocks: dict[tuple[int, int], list[tuple[float, float, Outcome]]] = {}
    for arm, weight in contrast.weights.items():
        for seen in by_arm[arm]:
            if (value := measure.read(seen.outcome)) is not None:
                blocks.setdefault((seen.task, seen.repeat), []).append((weight, value, seen.outcome))
    for (task, _), block in blocks.items():
        if len(block) < len(contrast.weights):
            continue
        size = round(sum(weight * value for weight, value, _ in block), 12)
        # Where losses can only lower the measure, those of the side that came out ahead explain nothing.
        suspects = [
            outcome
            for weight, _, outcome in block
            if size and outcome.rounds_with_losses and (measure.losses == "move it" or weight * size < 0)
        ]
        yield Gap(task, size, suspects)

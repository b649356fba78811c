"""The report's plots: arms, paired effects, accuracy by round, and a measure against spending."""

from typing import Any

from runs.experiments import presentation, wording
from runs.experiments.charts import SHARES, Point, Scale, round_line, round_position
from runs.experiments.outcomes import measure_named
from runs.experiments.presentation import Figures

MOST_ROUND_LABELS = 12
KINDS = {"main": "Main effects", "interaction": "Interactions", "pair": "Arm against arm"}


def arms_plot(figures: Figures, measure: str) -> dict[str, Any]:
    summaries = [arm["measures"][measure] for arm in figures["arms"]]
    ends = (summary[key] for summary in summaries if summary for key in ("value", "high"))
    scale = SHARES if measure_named(measure).bounded else Scale.covering(ends)
    rows = [
        {
            "name": arm["name"],
            "entry": presentation.measure_entry(figures, index, measure),
            "whisker": summary and scale.whisker(summary["value"], summary),
        }
        for index, (arm, summary) in enumerate(zip(figures["arms"], summaries, strict=True))
    ]
    return {"rows": rows, "ticks": scale.ticks(lambda value: wording.level(value, measure))}


def effects_plot(figures: Figures, measure: str) -> dict[str, Any] | None:
    contrasts = [row for row in figures["contrasts"] if row["measure"] == measure]
    if not contrasts:
        return None
    ends = (row[key] for row in contrasts for key in ("difference", "low", "high"))
    scale = Scale.covering(ends, symmetric=True)
    rows = [
        {**row, **presentation.contrast_text(row), "whisker": scale.whisker(row["difference"], row)}
        for row in contrasts
    ]
    groups = {
        title: group for kind, title in KINDS.items() if (group := [r for r in rows if r["kind"] == kind])
    }
    return {"groups": groups, "ticks": scale.ticks(lambda value: wording.change(value, measure))}


def rounds_plot(figures: Figures) -> dict[str, Any] | None:
    arms = figures["arms"]
    rounds = max(len(arm["accuracy_by_round"]) for arm in arms)
    if rounds < 2:
        return None
    every = -(-rounds // MOST_ROUND_LABELS)
    return {
        "series": [_series(arm, index, len(arms), rounds) for index, arm in enumerate(arms)],
        "levels": _levels("correct"),
        "rounds": [(round_position(number, rounds), number) for number in range(1, rounds + 1, every)],
    }


def _series(arm: Figures, index: int, arms: int, rounds: int) -> dict[str, Any]:
    line = round_line(arm["accuracy_by_round"], rounds, index, arms)
    entries = (
        presentation.entry(summary, "correct", presentation.runs_query(arm=index, right_in_round=number))
        for number, summary in enumerate(arm["accuracy_by_round"], 1)
    )
    return {
        "name": arm["name"],
        "segments": line.segments,
        "dots": list(zip(line.points, entries, strict=True)),
    }


def spending_plot(figures: Figures, measure: str) -> dict[str, Any] | None:
    """Each arm's level against what a run of it spends, so that a gain that was only bought stands out."""
    spending = figures["spending"]
    if spending is None or not measure_named(measure).bounded:
        return None
    scale = Scale.covering(arm["measures"][spending]["value"] for arm in figures["arms"])
    points = [
        {
            "index": index,
            "name": arm["name"],
            "point": Point.of(scale.place(arm["measures"][spending]["value"]), arm["measures"][measure]),
            "entry": presentation.measure_entry(figures, index, measure),
            "spent": wording.spent(arm["measures"][spending]["value"], spending),
        }
        for index, arm in enumerate(figures["arms"])
        if arm["measures"][measure]
    ]
    return {
        "points": points,
        "axis": "money" if spending == "cost" else "tokens",
        "levels": _levels(measure),
        "ticks": scale.ticks(lambda value: wording.level(value, spending)),
    }


def _levels(measure: str) -> list[tuple[float, str]]:
    ticks = SHARES.ticks(lambda value: wording.level(value, measure))
    return [(round(100 - tick.at, 2), tick.label) for tick in ticks]

"""A report's plots as SVG files that stand alone, in black on white, for a paper or a notebook."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator

from runs.experiments import plots
from runs.experiments.outcomes import measure_named
from runs.experiments.presentation import Figures

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
LINE_HEIGHT = 34
LONGEST_NAME = 60
CHARACTER_WIDTH = 7
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

type Drawing = dict[str, Any]


class NoFigure(LookupError):
    """The report has nothing to draw in that figure."""


def svg_figure(name: str, figures: Figures, measure: str | None = None) -> SafeString:
    """`measure` is the primary one by default."""
    if name not in FIGURES:
        raise NoFigure(f"The figures are: {', '.join(FIGURES)}.")
    measure = measure or figures["primary"]
    if measure is None or measure not in figures["measures"]:
        raise NoFigure(f"This report's measures are: {', '.join(figures['measures']) or 'none yet'}.")
    drawing = FIGURES[name](figures, measure)
    if drawing is None:
        raise NoFigure(f"This report has nothing to draw in the figure of {name}.")
    text = render_to_string(f"experiments/figures/{drawing['layout']}.svg", drawing)
    return mark_safe(_NOT_XML.sub("", text))


def svg_figures(figures: Figures) -> list[SafeString]:
    """Every figure that the report has, on its primary measure."""
    drawn = []
    for name in FIGURES:
        with suppress(NoFigure):
            drawn.append(svg_figure(name, figures))
    return drawn


def _arms(figures: Figures, measure: str) -> Drawing:
    plot = plots.arms_plot(figures, measure)
    rows = [
        (row["name"], row["whisker"], f"{row['entry'].value} ({row['entry'].interval})", _colour(index))
        for index, row in enumerate(plot["rows"])
        if row["entry"]
    ]
    return _forest(f"{measure_named(measure).label} by arm, with 95% intervals", rows, plot["ticks"])


def _effects(figures: Figures, measure: str) -> Drawing | None:
    if (plot := plots.effects_plot(figures, measure)) is None:
        return None
    rows = [
        (row["name"], row["whisker"], f"{row['difference']} ({row['interval']}), {row['conclusion']}", "#000")
        for group in plot["groups"].values()
        for row in group
    ]
    title = f"{measure_named(measure).label}: paired differences, with 95% intervals"
    return _forest(title, rows, plot["ticks"])


def _forest(title: str, rows: list[tuple[str, Any, str, str]], ticks: object) -> Drawing:
    """Each row has a name, an interval on the shared scale, and the same in figures."""
    lines = [
        {"name": _short(name), "whisker": whisker, "text": text, "colour": colour, "y": _middle(index)}
        for index, (name, whisker, text, colour) in enumerate(rows)
    ]
    left, plot_width, plot_height = _room_for(lines, "name"), 320, LINE_HEIGHT * len(lines)
    return {
        "layout": "forest",
        "title": title,
        "lines": lines,
        "ticks": ticks,
        "left": left,
        "plot_width": plot_width,
        "plot_height": plot_height,
        "width": left + plot_width + _room_for(lines, "text"),
        "height": plot_height + 70,
    }


def _rounds(figures: Figures, measure: str) -> Drawing | None:
    if (plot := plots.rounds_plot(figures)) is None:
        return None
    series = [
        {
            "index": index,
            "name": each["name"],
            "segments": each["segments"],
            "points": [p for p, _ in each["dots"]],
        }
        for index, each in enumerate(plot["series"])
    ]
    return _axes("Accuracy by round, with 95% intervals", "Round", plot["rounds"], plot["levels"], series)


def _spending(figures: Figures, measure: str) -> Drawing | None:
    if (plot := plots.spending_plot(figures, measure)) is None:
        return None
    series = [
        {"index": arm["index"], "name": arm["name"], "points": [arm["point"]]} for arm in plot["points"]
    ]
    title = f"{measure_named(measure).label} against {plot['axis']}, with 95% intervals"
    ticks = [(tick.at, tick.label) for tick in plot["ticks"]]
    return _axes(title, f"{plot['axis'].capitalize()} for one run", ticks, plot["levels"], series)


def _axes(title: str, across: str, ticks: object, levels: object, series: list[Drawing]) -> Drawing:
    for place, each in enumerate(series):
        each |= {"name": _short(each["name"]), "colour": _colour(each["index"]), "y": 10 + 20 * place}
    return {
        "layout": "axes",
        "title": title,
        "across": across,
        "ticks": ticks,
        "levels": levels,
        "series": series,
        "width": 510 + _room_for(series, "name"),
        "height": max(350, 60 + 20 * len(series)),
    }


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _middle(line: int) -> int:
    return LINE_HEIGHT * line + LINE_HEIGHT // 2


def _short(name: str) -> str:
    return Truncator(name).chars(LONGEST_NAME)


def _room_for(lines: list[Drawing], part: str) -> int:
    return 30 + CHARACTER_WIDTH * max((len(line[part]) for line in lines), default=0)


FIGURES: dict[str, Callable[[Figures, str], Drawing | None]] = {
    "arms": _arms,
    "effects": _effects,
    "rounds": _rounds,
    "spending": _spending,
}

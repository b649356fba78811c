"""How figures are written, the same in the verdict, the terminal and the page."""

import math
from collections.abc import Mapping
from typing import Any

from boards.text import counted
from runs.experiments.outcomes import measure_named
from runs.spec.money import dollars


def amount(value: float, sign: str = "") -> str:
    if 0 < abs(round(value, 9)) < 0.1:
        return f"{value:{sign}.{min(6, 1 - math.floor(math.log10(abs(value))))}f}"
    digits = 0 if abs(value) >= 100 or value == round(value) else 1 if abs(value) >= 10 else 2
    return f"{value:{sign if round(value, digits) else ''}z,.{digits}f}"


def _signed_dollars(value: float, sign: str = "") -> str:
    size = abs(round(value, 9))
    return ("" if not size else "-" if value < 0 else sign) + dollars(size)


def _in_percent(measure: str) -> bool:
    return measure_named(measure).bounded and measure != "score"


def level(value: float, measure: str) -> str:
    if not _in_percent(measure):
        return _signed_dollars(value) if measure == "cost" else amount(value)
    # 99.6% must not read as every run, nor 0.4% as none.
    return f"{value:.1%}" if 0 < value < 0.01 or 0.99 < value < 1 else f"{value:.0%}"


def spent(value: float, measure: str) -> str:
    return level(value, measure) + (" tokens" if measure == "tokens" else "")


def change(value: float, measure: str, sign: str = "+") -> str:
    if not _in_percent(measure):
        return _signed_dollars(value, sign) if measure == "cost" else amount(value, sign)
    points = round(value * 100, 1)
    return f"{points:{sign if points else ''}z.1f}".removesuffix(".0")


def unit(measure: str) -> str:
    return " points" if _in_percent(measure) else ""


def level_interval(summary: Mapping[str, Any], measure: str) -> str:
    if summary["low"] is None:
        return _no_interval(summary)
    return f"{level(summary['low'], measure)} to {level(summary['high'], measure)}"


def change_interval(row: Mapping[str, Any], measure: str) -> str:
    if row["low"] is None:
        return _no_interval(row)
    return f"{change(row['low'], measure)} to {change(row['high'], measure)}"


def _no_interval(figure: Mapping[str, Any]) -> str:
    return "one task, no interval" if figure["tasks"] == 1 else "same in every task"


def denominator(summary: Mapping[str, Any]) -> str:
    if "count" not in summary:
        return counted(summary["of"], "run")
    if summary.get("unit") == "tasks":
        return f"{round(summary['count'], 2):,g} of {counted(summary['of'], 'task')}"
    return f"{summary['count']:,} of {summary['of']:,}"


def probability(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def p_equals(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"

"""The report's figures in plain words, claiming no more than they show."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from boards.text import counted, in_a_list
from runs.experiments import wording
from runs.experiments.comparing import CLEAR, CONFOUNDED
from runs.experiments.outcomes import measure_named
from runs.experiments.presentation import Figures, debated, first_round
from runs.experiments.quality import LOSSES

NOTABLY_MORE = 1.05
"""An arm is said to have spent more from this ratio on."""


def verdict(figures: Figures) -> dict[str, Any]:
    """`headline` answers the design's question, `findings` give the figures, `aside` is exploratory."""
    primary, arms = figures["primary"], figures["arms"]
    if primary is None:
        return {"headline": _no_results(figures), "conclusive": False, "findings": [], "aside": []}
    leading = leading_contrasts(figures, primary)
    talk = [_talk(arm, named=len(arms) > 1) for arm in arms if debated(arm)]
    if leading:
        headline = _comparison_headline(leading, figures)
        conclusive = any(row["conclusion"] in CLEAR for row in leading)
        findings, aside = [_finding(row) for row in leading], [*talk, *_other_measures(figures)]
    elif len(arms) > 1:
        label = measure_named(primary).label
        headline, conclusive = f"{label} was not measured on the same task in two arms.", False
        findings, aside = [], talk
    else:
        (arm,) = arms
        headline = _talk_headline(arm["debate"]) if talk else "One arm, so there is nothing to compare."
        conclusive = bool(talk) and arm["debate"]["conclusion"] in CLEAR
        findings, aside = [_level(arm, primary), *talk], []
    headline += _tasks_left_out(figures)
    return {"headline": headline, "conclusive": conclusive, "findings": findings, "aside": aside}


def leading_contrasts(figures: Figures, measure: str) -> list[Figures]:
    """Main effects and interactions where the design has them, and pairs of arms otherwise."""
    rows = [row for row in figures["contrasts"] if row["measure"] == measure]
    return [row for row in rows if row["kind"] != "pair"] or rows


def _no_results(figures: Figures) -> str:
    if not figures["not_whole"]["tasks"]:
        return "No results yet."
    return f"No verdict: no task has a whole run{' in every arm' if len(figures['arms']) > 1 else ''}."


def _tasks_left_out(figures: Figures) -> str:
    left_out = figures["not_whole"]["tasks_left_out"]
    if not left_out:
        return ""
    return f" Left out for runs that are not whole: {left_out:,} of {left_out + figures['tasks']:,} tasks."


def _comparison_headline(rows: Sequence[Figures], figures: Figures) -> str:
    sentences = []
    for row in rows:
        if row["conclusion"] in CLEAR:
            sentences += [_claim(row), *_spent_more(row, figures)]
    sentences += [_no_claim(row) for row in rows if row["conclusion"] == CONFOUNDED]
    tasks, label = counted(figures["tasks"], "task"), _in_a_sentence(rows[0]["measure"])
    return " ".join(sentences) or f"Inconclusive: {tasks} showed no clear difference in {label}."


def _in_a_sentence(measure: str) -> str:
    label = measure_named(measure).label
    return label[0].lower() + label[1:]


def _size(value: float, measure: str) -> str:
    return wording.change(abs(value), measure, sign="") + wording.unit(measure)


def _claim(row: Figures) -> str:
    label, size = measure_named(row["measure"]).label, _size(row["difference"], row["measure"])
    subject, baseline = row["sides"]
    effect = f"the effect of {row['effect']} is " if row["effect"] else ""
    return f"{label}: {effect}{size} {row['conclusion']} {subject} than {baseline}."


def _comparison(row: Figures) -> str:
    subject, baseline = row["sides"]
    effect = f"the effect of {row['effect']} " if row["effect"] else ""
    return f"{effect}{subject} rather than {baseline}"


def _no_claim(row: Figures) -> str:
    label = _in_a_sentence(row["measure"])
    return f"No effect is shown: {_losses(row)} could explain the difference in {label} ({_comparison(row)})."


def _losses(row: Figures) -> str:
    return in_a_list([counted(n, LOSSES[name].noun) for name, n in row["losses"].items()])


def _spent_more(row: Figures, figures: Figures) -> Iterator[str]:
    """A sentence if the side that did better also spent more, as spending alone may be why."""
    better, spending = measure_named(row["measure"]).better, figures["spending"]
    if better is None or spending is None or row["kind"] == "interaction":
        return
    subject = baseline = 0.0
    for arm, weight in zip(row["arms"], row["weights"], strict=True):
        spent = figures["arms"][arm]["measures"][spending]["value"]
        subject, baseline = subject + max(weight, 0) * spent, baseline + max(-weight, 0) * spent
    winner, loser = (subject, baseline) if row["conclusion"] == better else (baseline, subject)
    if winner > loser * NOTABLY_MORE:
        side = "arm" if row["kind"] == "pair" else "side"
        more, less = wording.spent(winner, spending), wording.level(loser, spending)
        yield f"The better {side} also spent more: {more} a run, against {less}."


def _evidence(row: Figures, measure: str) -> str:
    p_value = wording.p_equals(row.get("p_holm", row["p_value"]))
    interval = wording.change_interval(row, measure)
    return (
        f"{wording.change(row['difference'], measure)}{wording.unit(measure)} "
        f"({'' if row['low'] is None else '95% interval '}{interval}; "
        f"{p_value})"
    )


def _caveat(row: Figures, measure: str) -> str:
    if row["conclusion"] in CLEAR:
        return ""
    if row["conclusion"] == CONFOUNDED:
        return f" Confounded: it is not clear once the runs with {_losses(row)} count as ties."
    if row["conclusion"] == "unconfirmed":
        return " Unconfirmed: the interval leaves out zero, but the stricter test does not rule out chance."
    tasks = counted(row["tasks"], "task")
    if row["detectable"] is not None:
        smallest = _size(row["detectable"], measure)
        return f" Inconclusive: the smallest effect that {tasks} could reliably show is about {smallest}."
    if row["low"] is None and row["tasks"] > 1 and row["difference"] == 0:
        return " Inconclusive: no task differed."
    return f" Inconclusive: with {tasks}, no effect of any size could be shown reliably."


def _finding(row: Figures) -> str:
    measure, comparison = row["measure"], _comparison(row)
    return f"{comparison[0].upper()}{comparison[1:]}: {_evidence(row, measure)}.{_caveat(row, measure)}"


def _other_measures(figures: Figures) -> list[str]:
    others = (measure for measure in figures["measures"] if measure != figures["primary"])
    rows = (row for measure in others for row in leading_contrasts(figures, measure))
    return [_claim(row) for row in rows if row["conclusion"] in CLEAR]


def _level(arm: Figures, measure: str) -> str:
    summary = arm["measures"][measure]
    interval = ("" if summary["low"] is None else "95% interval ") + wording.level_interval(summary, measure)
    value = wording.level(summary["value"], measure)
    return f"{measure_named(measure).label}: {value} ({wording.denominator(summary)}; {interval})."


def _talk_headline(debate: Figures) -> str:
    if debate["conclusion"] == CONFOUNDED:
        return f"No effect is shown: {_losses(debate)} could explain the change between rounds."
    if debate["conclusion"] not in CLEAR:
        tasks = counted(debate["tasks"], "task")
        cause = "talking" if debate["talked"] else "more rounds"
        return f"Inconclusive: {tasks} did not show whether {cause} helped."
    size = _size(debate["difference"], "correct")
    claim = f"Accuracy: {size} {debate['conclusion']} in the last round than in the {first_round(debate)}."
    return claim if debate["talked"] else f"{claim} No member read another."


def _talk(arm: Figures, *, named: bool) -> str:
    debate = arm["debate"]
    first, last, runs = debate["first_round_correct"], debate["last_round_correct"], debate["runs"]
    subject = f"With {arm['words']}, runs" if named else "Runs"
    remarks = "" if debate["talked"] else ", with no member reading another"
    if debate["first_round_tokens"]:
        remarks += (
            f", for {debate['tokens'] / debate['first_round_tokens']:.1f} times the first round's tokens"
        )
    if not math.isclose((last - first) / runs, debate["difference"], abs_tol=1e-9):
        remarks += ". With each task counted once"
    return (
        f"{subject} answered right went from {first:,} to {last:,} of {runs:,} "
        f"between the first round and the last{remarks}: {_evidence(debate, 'correct')}."
        f"{_caveat(debate, 'correct')}"
    )

"""An attribution's figures. They hold no text of a run's, so nothing in them ever needs withholding."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from boards.posts import post_id
from boards.text import counted, in_a_list
from runs.attribution import sentences
from runs.attribution.conditions import BASELINE, Condition
from runs.attribution.inquiry import Finding
from runs.attribution.samples import ANSWER, complete_samples, design_of, inquiry_into
from runs.attribution.subjects import is_withheld
from runs.experiments import statistics, wording
from runs.experiments.models import Experiment

type Json = dict[str, Any]

NOT_YET = "No finding yet: the first wave of replays has not finished."
_NOTHING: Json = {"baseline": None, "members": [], "groups": [], "posts": [], "samples_needed": None}


def figures(experiment: Experiment) -> Json:
    return _of_a_run(experiment) if design_of(experiment).is_of_one_run else _of_an_experiment(experiment)


def _of_a_run(experiment: Experiment) -> Json:
    design = design_of(experiment)
    answers = [design.tasks[0]["answer"], *experiment.cells.values_list("run__answer", flat=True)]
    if any(map(is_withheld, answers)):
        return _without_finding("An answer has been withheld, so the reruns can no longer be compared.")
    inquiry = inquiry_into(experiment)
    if not (inquiry.members and inquiry.baseline):
        return _without_finding(NOT_YET)

    def row(finding: Finding, baseline: Condition = BASELINE) -> Json:
        effect = finding.effect
        return {
            "effect": effect.value,
            "low": effect.low,
            "high": effect.high,
            "p_value": effect.p_value,
            "p_holm": finding.p_holm,
            "decisive": finding.decisive,
            "count": effect.changed.hits,
            "of": effect.changed.samples,
            "baseline_count": effect.baseline.hits,
            "baseline_of": effect.baseline.samples,
            "arms": [design.conditions.index(each) for each in (finding.condition, baseline)],
        }

    stability = statistics.rate(
        [1] * inquiry.baseline.hits + [0] * (inquiry.baseline.samples - inquiry.baseline.hits)
    )
    groups = filter(None, [inquiry.everybody, *inquiry.pairs])
    pair = inquiry.backing_pair
    is_over = not inquiry.next_conditions()
    has_finding = is_over or inquiry.decisive_members
    return {
        "baseline": _level(stability) | {"count": inquiry.baseline.hits, "of": inquiry.baseline.samples},
        "members": [{"member": each.condition.mute[0], **row(each)} for each in inquiry.members],
        "groups": [
            {"members": list(each.condition.mute), **row(each)}
            | ({"decisive": each is pair} if each.condition.stage == "pairs" else {})
            for each in groups
        ],
        "posts": [
            {"post": post_id(suspect.number), "member": suspect.author, **row(each, suspect.baseline)}
            for suspect, each in zip(inquiry.suspects, inquiry.posts, strict=False)
        ],
        "samples_needed": sentences.samples_needed(inquiry) if is_over else None,
        "sentence": sentences.headline(inquiry, ANSWER) if has_finding else _GROUPS_TO_COME,
        "remarks": sentences.notes(inquiry, ANSWER),
    }


_GROUPS_TO_COME = "No single member is decisive. Groups of members have yet to be tried."


def _of_an_experiment(experiment: Experiment) -> Json:
    """The task is the unit: the samples of a task's runs are averaged first, with and without the member."""
    design = design_of(experiment)
    accuracy = {
        (task, condition): fmean(bool(sample.correct) for sample in samples)
        for task, condition, samples in complete_samples(experiment)
    }
    levels: dict[str, list[float]] = defaultdict(list)
    changes: dict[tuple[str, Condition], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for index, (task, subject) in enumerate(zip(design.tasks, design.subjects, strict=True)):
        if all((index, condition) in accuracy for condition in (BASELINE, *subject.singles)):
            levels[task["id"]].append(accuracy[index, BASELINE])
            for single in subject.singles:
                changes[task["group"], single][task["id"]].append(
                    accuracy[index, single] - accuracy[index, BASELINE]
                )
    if not changes:
        return _without_finding(NOT_YET)

    differences = [
        statistics.paired(list(map(fmean, by_task.values())), span=1, comparisons=len(changes))
        for by_task in changes.values()
    ]
    corrected = statistics.holm([difference.p_value for difference in differences])
    members = [
        {
            "member": single.mute[0],
            "arm": group,
            "effect": difference.estimate.value,
            "low": difference.estimate.low,
            "high": difference.estimate.high,
            "p_value": difference.p_value,
            "p_holm": p_holm,
            "decisive": p_holm < statistics.ALPHA,
            "tasks": len(by_task),
            "detectable": difference.detectable,
            "arms": [design.conditions.index(each) for each in (single, BASELINE)],
        }
        for ((group, single), by_task), difference, p_holm in zip(
            changes.items(), differences, corrected, strict=True
        )
    ]
    baseline = statistics.rate(list(map(fmean, levels.values())))
    tasks = counted(len(levels), "task")
    share = wording.level(baseline.value, "correct")
    stability = f"With nothing changed, reruns are right {share} of the time, over {tasks}."
    return _NOTHING | {
        "baseline": _level(baseline) | {"tasks": len(levels)},
        "members": members,
        "sentence": _accuracy_sentence(members),
        "remarks": [stability],
    }


def _accuracy_sentence(members: list[Json]) -> str:
    has_several_arms = len({row["arm"] for row in members}) > 1
    decisive = sorted((row for row in members if row["decisive"]), key=lambda row: -abs(row["effect"]))
    if not decisive:
        limits = [row["detectable"] for row in members]
        if None in limits:
            return "Inconclusive: these tasks are too few to show any member's effect on accuracy."
        return (
            "Inconclusive: no member's effect on accuracy stands out from chance. "
            f"These tasks could have shown one of {max(limits) * 100:.0f} points."
        )
    top, *others = decisive
    where = f" in {top['arm']}" if has_several_arms else ""
    size = f"{abs(top['effect']) * 100:.0f} points {'higher' if top['effect'] > 0 else 'lower'}"
    names = list(dict.fromkeys(row["member"] for row in others if row["member"] != top["member"]))
    also = f" Decisive too: {in_a_list(names)}." if names else ""
    tasks = counted(top["tasks"], "task")
    return f"Without {top['member']}'s posts, accuracy{where} is {size}, over {tasks}.{also}"


def _level(estimate: statistics.Estimate) -> Json:
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high}


def _without_finding(sentence: str) -> Json:
    return _NOTHING | {"sentence": sentence, "remarks": []}

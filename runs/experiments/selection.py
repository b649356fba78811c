"""Chooses the runs behind a number in the report."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

from django import forms

from boards.decisions import VOTE_ONLY_RULES
from runs.experiments.measuring import remeasure_old_cells
from runs.experiments.models import Cell, Experiment
from runs.experiments.outcomes import FILTERS, LABEL, MEMBER_COUNTS, Outcome, balanced, measure_named
from runs.experiments.reports import observations
from runs.models import END_REASONS


class Selection(forms.Form):
    task = forms.CharField(required=False, strip=False)
    end = forms.ChoiceField(choices=[("", "Any ending"), *((r, r) for r in END_REASONS)], required=False)
    right_in_round = forms.IntegerField(min_value=1, required=False)
    right_under = forms.ChoiceField(choices=[(rule, rule) for rule in VOTE_ONLY_RULES], required=False)
    member = forms.CharField(required=False, strip=False)
    member_had = forms.ChoiceField(choices=MEMBER_COUNTS, required=False)
    redone = forms.BooleanField(required=False)
    paired = forms.BooleanField(required=False)

    def __init__(self, experiment: Experiment, data: Any) -> None:
        super().__init__(data)
        self.experiment = experiment
        arms = [(index, arm.name) for index, arm in enumerate(experiment.design.arms)]
        self.fields["arm"] = forms.TypedMultipleChoiceField(choices=arms, coerce=int, required=False)
        shown = {"": "Any outcome"} | {key: each.label for key, each in FILTERS.items()}
        if (asked := data.get("show", "")).startswith(LABEL):
            shown[asked] = measure_named(asked).label
        self.fields["show"] = forms.ChoiceField(choices=shown, required=False)

    def further_filters(self) -> list[tuple[str, object, str]]:
        """The filters in force that come only from the report's links: each one's name, value and words."""
        asked = self.cleaned_data
        words = {
            "right_in_round": f"Right in round {asked.get('right_in_round')}",
            "right_under": f"Right under {asked.get('right_under')}",
            "member": f"The member {asked.get('member')}",
            "member_had": MEMBER_COUNTS.get(asked.get("member_had", ""), ""),
            "redone": "Done again",
            "paired": "Counted in the report",
        }
        return [(name, self.data[name], label) for name, label in words.items() if asked.get(name)]

    def cell_ids(self) -> list[int]:
        """In running order. `paired` keeps the runs that the report counts."""
        asked, design = self.cleaned_data, self.experiment.design
        remeasure_old_cells(self.experiment)
        cells = self.experiment.cells.exclude(run=None)
        if asked["redone"]:
            cells = cells.exclude(attempts=None)
        if asked["arm"]:
            cells = cells.filter(arm__in=asked["arm"])
        if asked["task"]:
            cells = cells.filter(
                task__in=[i for i, task in enumerate(design.tasks) if task["id"] == asked["task"]]
            )
        if asked["end"]:
            cells = cells.filter(run__end_reason=asked["end"])
        if not any(asked[name] for name in ("show", "right_in_round", "right_under", "member", "paired")):
            return list(cells.values_list("pk", flat=True))
        seen = observations(self.experiment)
        wanted = {
            (each.task, each.arm, each.repeat)
            for each in (balanced(seen, len(design.arms)) if asked["paired"] else seen)
            if self._matches(each.outcome)
        }
        return [
            pk for pk, *place in cells.values_list("pk", "task", "arm", "repeat") if tuple(place) in wanted
        ]

    def _matches(self, outcome: Outcome) -> bool:
        asked = self.cleaned_data
        conditions: list[object] = []
        if show := asked["show"]:
            holds = FILTERS[show].holds if show in FILTERS else measure_named(show).read
            conditions.append(holds(outcome))
        if asked["right_in_round"]:
            conditions.append(outcome.right_in_round(asked["right_in_round"]))
        if asked["right_under"]:
            conditions.append(outcome.rules.get(asked["right_under"]))
        if asked["member"]:
            counts = outcome.members.get(asked["member"])
            conditions.append(
                counts is not None and (not asked["member_had"] or counts.get(asked["member_had"]))
            )
        return all(conditions)


def cells_with_ids(ids: Sequence[int]) -> Iterator[Cell]:
    for chunk in batched(ids, 500):
        yield from Cell.objects.filter(pk__in=chunk).select_related("run__board")

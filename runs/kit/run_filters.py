"""The ways of narrowing a list of runs."""

from typing import Any, cast

import django_filters as filters
from django.db.models import Q, QuerySet

from runs.models import END_REASONS, Run, Status
from runs.record.summary import FAILED_ENDS
from runs.spec.modes import MODES
from runs.system.hooks import hooked

OUTCOMES = {
    "live": ("Live", Q(status__in=(Status.QUEUED, Status.RUNNING))),
    "agreed": ("Agreed", Q(converged=True)),
    "not-agreed": ("Did not agree", Q(converged=False)),
    "correct": ("Correct", Q(correct=True)),
    "wrong": ("Not correct", Q(correct=False)),
    "agreed-wrong": ("Agreed, but wrong", Q(converged=True, correct=False)),
    "done": ("Done", Q(end_reason__in=("done", "check"))),
    "failed": ("Failed", Q(end_reason__in=FAILED_ENDS) | Q(spoiled=True)),
    "spoiled": ("Spoiled by a service", Q(spoiled=True)),
}
SOURCES = {
    "recorded": ("Recorded here", Q(imported=False, simulated=False)),
    "single": ("Not in an experiment", Q(cells=None, attempts=None)),
    "imported": ("Imported", Q(imported=True)),
    "simulated": ("Simulated", Q(simulated=True)),
    "samples": ("Attributions' replays", Q(is_sample=True)),
}


def _modes() -> list[tuple[str, str]]:
    return [(name, name.title()) for name in MODES]


class ConditionFilter(filters.ChoiceFilter):  # type: ignore[misc]
    """A choice among named conditions."""

    def __init__(self, conditions: dict[str, tuple[str, Q]], **options: Any) -> None:
        super().__init__(choices=[(key, label) for key, (label, _) in conditions.items()], **options)
        self.conditions = conditions

    def filter(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(self.conditions[value][1]) if value else rows


class RunFilter(filters.FilterSet):  # type: ignore[misc]
    q = filters.CharFilter(method="named", label="Words in the name or goal, or an id", max_length=300)
    project = filters.CharFilter("project__slug", label="Project")
    mode = filters.ChoiceFilter(choices=_modes, empty_label="Any mode")
    outcome = ConditionFilter(OUTCOMES, label="Outcome", empty_label="Any outcome")
    source = ConditionFilter(SOURCES, label="Source", empty_label="Any source")
    label = filters.CharFilter(method="labelled", label="A label on the run or on one of its posts")
    status = filters.ChoiceFilter(choices=Status.choices)
    end_reason = filters.ChoiceFilter(choices=[(reason, reason) for reason in END_REASONS])

    class Meta:
        model = Run
        fields: list[str] = []

    def filter_queryset(self, queryset: QuerySet[Run]) -> QuerySet[Run]:
        """Leaves out attributions' replays, and archived projects' runs, unless they are asked for."""
        if not (self.form.cleaned_data.get("project") or self.form.cleaned_data.get("q")):
            queryset = queryset.filter(project__archived_at=None)
        if self.form.cleaned_data.get("source") != "samples":
            queryset = queryset.filter(is_sample=False)
        return cast(QuerySet[Run], super().filter_queryset(queryset))

    def labelled(self, runs: QuerySet[Run], _name: str, label: str) -> QuerySet[Run]:
        carrying = Q(pk__in=[])
        for runs_labelled in hooked("runs_labelled"):
            carrying |= Q(pk__in=runs_labelled(label))
        return runs.filter(carrying)

    def named(self, runs: QuerySet[Run], _name: str, words: str) -> QuerySet[Run]:
        for word in words.split():
            runs = runs.filter(Q(name__icontains=word) | Q(goal__icontains=word) | Q(pk=word))
        return runs

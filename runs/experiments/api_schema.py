"""What the experiment endpoints take and give, for OpenAPI alone."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers as s

from boards.decisions import VOTE_ONLY_RULES
from runs.experiments.models import Experiment
from runs.experiments.outcomes import FILTERS, MEASURES, MEMBER_COUNTS
from runs.experiments.task_choices import MEANINGS
from runs.models import END_REASONS

_TEXT, _WHOLE = {"type": "string"}, {"type": "integer"}
_TASK = {
    "type": "object",
    "description": "Further fields are its columns. A benchmark's own rows are read as a file's are.",
    "properties": {"id": _TEXT, "goal": _TEXT, "gold": _TEXT, "options": {"type": "array", "items": _TEXT}},
}
SPEC = {
    "type": "object",
    "required": ["name", "tasks"],
    "properties": {
        "name": _TEXT,
        "tasks": {"type": "array", "items": _TASK},
        "columns": {"type": "object", "description": "The names of the columns id, goal, gold and options."},
        "gold_pattern": {**_TEXT, "description": "A regular expression with one group, around the answer."},
        "gold_is": {"enum": list(MEANINGS), "description": "How a gold names one of its task's choices."},
        **dict.fromkeys(("sample", "sample_seed"), _WHOLE),
        "run": {"type": "object", "description": "A run spec. Each task gives its goal and gold."},
        "arms": {
            "type": "array",
            "items": {"type": "object", "required": ["name"], "properties": {"name": _TEXT}},
            "description": "Each has a name, and any fields of the run. The first is the baseline.",
        },
        "factors": {"type": "object", "additionalProperties": {"type": "array", "items": {}}},
        **dict.fromkeys(("repeats", "order_seed", "policy_seed", "concurrency", "endpoint_limit"), _WHOLE),
        "budget": {
            "type": ["integer", "string"],
            "description": "Tokens or dollars in all, such as 2m or $20.",
        },
        "share_calls": {"type": "boolean"},
        "primary": {"enum": list(MEASURES), "description": "The measure that the verdict is about."},
        "grader": {**_TEXT, "description": "The name of one of the operator's checks."},
        "grader_timeout": _TEXT,
    },
}

SELECTION = [
    OpenApiParameter("show", str, enum=list(FILTERS)),
    OpenApiParameter("arm", int, many=True, description="An index into the report's arms."),
    OpenApiParameter("task", str),
    OpenApiParameter("end", str, enum=list(END_REASONS)),
    OpenApiParameter("right_in_round", int),
    OpenApiParameter("right_under", str, enum=list(VOTE_ONLY_RULES), description="A decision rule."),
    OpenApiParameter("member", str),
    OpenApiParameter("member_had", str, enum=list(MEMBER_COUNTS), description="Narrows `member`."),
    OpenApiParameter("redone", bool, description="Only the runs that took the place of a spoiled one."),
    OpenApiParameter("paired", bool, description="Only the runs that the report counts."),
]


class ExperimentSummary(s.Serializer[Any]):
    id = s.CharField()
    url = s.CharField()
    name = s.CharField()
    project = s.CharField()
    created_at = s.DateTimeField()
    status = s.CharField(help_text=", ".join(Experiment.Status.values))
    stop_reason = s.CharField(allow_null=True, help_text=", ".join(Experiment.StopReason.values))
    error = s.CharField(allow_null=True)
    stalled = s.BooleanField(help_text="Running, though no process is working on it.")
    planned = s.IntegerField()
    finished = s.IntegerField()
    tokens = s.IntegerField(help_text="What was spent. A call that several arms shared counts once.")
    cost = s.FloatField(allow_null=True, help_text="Likewise, in dollars, if every call had a price.")
    budget = s.IntegerField(allow_null=True)
    dollar_budget = s.FloatField(allow_null=True)
    design_hash = s.CharField()
    simulated = s.BooleanField()
    imported = s.BooleanField()


class Report(ExperimentSummary):
    tasks = s.IntegerField()
    runs = s.ListField(child=s.CharField())
    attempts = s.ListField(child=s.CharField(), help_text="Spoiled runs whose cells were run again.")
    primary = s.CharField(allow_null=True)
    arms = s.ListField(child=s.DictField())
    contrasts = s.ListField(child=s.DictField())
    debate = s.DictField(help_text="With several arms, totals alone: each arm has its own `debate`.")
    not_whole = s.DictField(child=s.IntegerField())
    spending = s.CharField(allow_null=True, help_text="cost, or tokens where a cost is unknown")
    verdict = s.DictField()
    extractors = s.DictField(child=s.IntegerField(), help_text="For an import, the runs that each one reads.")
    notes = s.ListField(child=s.CharField())


class ExperimentRun(s.Serializer[Any]):
    """Each measure has a field too, which is null where it does not apply."""

    order = s.IntegerField()
    task = s.CharField()
    arm = s.CharField()
    repeat = s.IntegerField()
    policy_seed = s.IntegerField(allow_null=True)
    run = s.CharField()
    url = s.CharField()
    status = s.CharField()
    head = s.CharField()


class ExperimentAudit(s.Serializer[Any]):
    ok = s.BooleanField()
    audited = s.IntegerField()
    attempts = s.IntegerField()
    checks = s.DictField(child=s.BooleanField())
    failed_runs = s.ListField(child=s.CharField())
    findings = s.ListField(child=s.DictField())

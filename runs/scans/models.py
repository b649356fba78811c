"""Scans and their results. They are kept apart from people's labels, so that neither passes for the other."""

from functools import cached_property
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models

from boards.models import Project
from boards.models.record import new_id
from runs.kit.notes import WHOLE_RUN
from runs.models import Leased, Run
from runs.review.models import Label, Scope

if TYPE_CHECKING:
    from runs.scans.spec import ScanSpec


class Method(models.TextChoices):
    MODEL = "model", "model-labelled"
    PATTERN = "pattern", "pattern-labelled"


class Scan(Leased):
    class Status(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        STOPPED = "stopped"

    class StopReason(models.TextChoices):
        BUDGET = "budget", "The budget has no room for more."
        OWNER = "owner", "It was stopped by hand."
        ERROR = "error", "It stopped on an error."

    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    project = models.ForeignKey(Project, models.PROTECT, related_name="scans")
    label = models.ForeignKey(Label, models.PROTECT, related_name="scans")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    spec_data = models.JSONField()
    method = models.CharField(max_length=8, choices=Method)
    scope = models.CharField(max_length=4, choices=Scope)
    model = models.CharField(max_length=300, blank=True, help_text="As the spec names it.")
    prompt = models.TextField(blank=True, help_text="The system message, which holds the question.")
    fingerprint = models.CharField(
        max_length=64, help_text="Scans that ask the same in the same way share it."
    )
    size = models.PositiveIntegerField()

    status = models.CharField(max_length=8, choices=Status, default=Status.RUNNING, db_index=True)
    queued = models.BooleanField(default=False, help_text="It is left to the workers.")
    stop_reason = models.CharField(max_length=8, choices=StopReason, blank=True)
    error = models.TextField(blank=True)
    budget = models.PositiveBigIntegerField(null=True, help_text="Tokens.")
    dollar_budget = models.FloatField(null=True)
    tokens = models.PositiveBigIntegerField(default=0)
    cost = models.FloatField(null=True, help_text="Dollars. Null if any call's price is unknown.")

    def __str__(self) -> str:
        return self.marked_name

    def get_absolute_url(self) -> str:
        return f"/scans/{self.pk}/"

    @property
    def running(self) -> bool:
        return self.status == self.Status.RUNNING

    @property
    def marked_name(self) -> str:
        """What its label is called wherever a person's could stand, as in a filter or a report."""
        return f"{self.label.name} ({self.get_method_display()})"

    @cached_property
    def spec(self) -> "ScanSpec":
        # Imported late only so that commands which read no spec start without pydantic.
        from runs.scans.spec import ScanSpec

        return ScanSpec.model_validate(self.spec_data)


class State(models.TextChoices):
    PENDING = "pending"
    YES = "yes"
    NO = "no"
    FAILED = "failed"


DECIDED = (State.YES, State.NO)


class Result(models.Model):
    """There is one for each run or post from the start, so a scan is resumed by reading the pending ones."""

    scan = models.ForeignKey(Scan, models.CASCADE, related_name="results", db_index=False)
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    post = models.PositiveIntegerField(default=WHOLE_RUN)
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    reason = models.TextField(blank=True, help_text="Show it through `quoting.unless_withheld`.")
    withheld_mark = models.PositiveIntegerField(default=0)
    cited = models.JSONField(default=list, help_text="The numbers of the posts that it rests on.")
    reused = models.BooleanField(default=False, help_text="An earlier scan paid for it.")

    class Meta:
        indexes = [models.Index(fields=["scan", "state", "id"], name="results_by_state")]

    def __str__(self) -> str:
        return f"{self.state} for {self.run_id}"

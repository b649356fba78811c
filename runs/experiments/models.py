from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

import orjson
from django.conf import settings
from django.db import models
from django.utils import timezone

from boards import entry_types
from boards.chain import Record
from boards.models import Project
from boards.models.record import new_id
from boards.reading import records
from runs.experiments.outcomes import Outcome
from runs.experiments.sealed_design import WithheldDesign, seal_of
from runs.models import Run
from runs.spec.budgets import Budget, Dollars

if TYPE_CHECKING:
    from runs.experiments.design import Design, Place

STALLED_AFTER = timedelta(seconds=20)


class Experiment(models.Model):
    class Status(models.TextChoices):
        RUNNING = "running"
        STOPPED = "stopped"
        FINISHED = "finished"

    class StopReason(models.TextChoices):
        OWNER = "owner", "Stopped by hand."
        BUDGET = "budget", "Stopped at its budget."
        ERROR = "error", "Stopped by an error."

    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="experiments")
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="experiments"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    name = models.TextField()
    trusted = models.BooleanField(default=False, help_text="Its spec came from the command line.")
    simulated = models.BooleanField(default=False)
    restored = models.BooleanField(
        default=False, help_text="From another server's export, so never run here."
    )
    subject = models.CharField(
        max_length=32, blank=True, db_index=True, help_text="For an attribution, the id of what it explains."
    )
    source_digest = models.CharField(max_length=200, blank=True, help_text="Of the file that was imported.")

    design_text = models.TextField(help_text="Canonical JSON, kept as text because it is hashed.")
    design_hash = models.CharField(max_length=64)
    withheld_design = models.JSONField(
        null=True, help_text="Set once part of the design is withheld. It holds that part: never show it."
    )
    size = models.PositiveIntegerField(help_text="The number of cells.")
    folder = models.TextField(blank=True, help_text="Where the design's paths start.")
    budget = models.PositiveBigIntegerField(null=True)
    dollar_budget = models.FloatField(null=True)
    concurrency = models.PositiveSmallIntegerField(null=True)
    endpoint_limit = models.PositiveSmallIntegerField(null=True)
    queued = models.BooleanField(default=False, help_text="Workers are to take part in it.")
    definitions = models.JSONField(
        default=dict, help_text="Digests of the operator's definitions, as they were last accepted."
    )

    status = models.CharField(max_length=8, choices=Status, default=Status.RUNNING)
    stop_reason = models.CharField(
        max_length=8, choices=StopReason, blank=True, help_text="Once set, no further run starts."
    )
    error = models.TextField(blank=True)
    finished = models.PositiveIntegerField(default=0)
    tokens = models.PositiveBigIntegerField(default=0, help_text="Spent by the runs that have ended.")
    cost = models.FloatField(null=True, help_text="Dollars likewise, if every call had a price.")
    active_at = models.DateTimeField(default=timezone.now)
    revision = models.PositiveIntegerField(default=0, help_text="Rises whenever an outcome changes.")
    figures_revision = models.PositiveIntegerField(default=0)
    figures_text = models.TextField(blank=True, help_text="The statistics of that revision, once computed.")
    headline = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "source_digest"],
                condition=~models.Q(source_digest=""),
                name="one_experiment_per_imported_file",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/experiments/{self.id}/"

    @staticmethod
    def frozen(design: "Design") -> dict[str, object]:
        return {
            "name": design.name,
            "design_text": design.text,
            "design_hash": design.digest,
            "size": design.size,
            "subject": getattr(design, "subject_id", ""),
        }

    @property
    def imported(self) -> bool:
        return bool(self.source_digest)

    @property
    def running(self) -> bool:
        return self.status == self.Status.RUNNING

    @property
    def spending_limit(self) -> Budget | None:
        return self.budget if self.dollar_budget is None else Dollars(self.dollar_budget)

    @property
    def stalled(self) -> bool:
        """Running, though no process has worked on it lately."""
        return self.running and timezone.now() - self.active_at > STALLED_AFTER

    @property
    def sealed_design(self) -> dict[str, Any] | None:
        """What an export needs in order to prove a design of which something is withheld."""
        stored = self.withheld_design
        return WithheldDesign.from_json(stored).for_export().as_json() if stored else None

    @cached_property
    def design_as_frozen(self) -> "Design | None":
        """With its withheld parts in place: never show it. None if it came from an export without them."""
        # Designs are imported late only so that commands which read no spec start without loading one.
        from runs.experiments.special import read_design

        if not self.withheld_design:
            return self.design
        withheld = WithheldDesign.from_json(self.withheld_design)
        return read_design(withheld.stored) if withheld.is_whole else None

    @cached_property
    def design_seal(self) -> str:
        return str(self.withheld_design["seal"]) if self.withheld_design else seal_of(self.design_text)

    @cached_property
    def design(self) -> "Design":
        from runs.experiments.special import read_design

        return read_design(orjson.loads(self.design_text))


class Cell(models.Model):
    """One task, arm and repeat. It gets its run in the transaction that claims it."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        FINISHED = "finished"

    experiment = models.ForeignKey(Experiment, models.PROTECT, related_name="cells", db_index=False)
    position = models.PositiveIntegerField(help_text="In the running order.")
    task = models.PositiveIntegerField()
    arm = models.PositiveSmallIntegerField()
    repeat = models.PositiveIntegerField()
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="cells")

    status = models.CharField(max_length=8, choices=Status, default=Status.WAITING)
    earlier_runs = models.PositiveIntegerField(default=0, help_text="The number of its attempts.")
    endpoints = models.JSONField(default=list)
    interrupted = models.BooleanField(default=False)

    head = models.CharField(max_length=64, blank=True, help_text="The run's head when it was measured.")
    grade = models.JSONField(null=True, help_text="As in the run's chain, less the grader's output.")
    outcome_data = models.JSONField(null=True)

    class Meta:
        ordering = ["position"]
        indexes = [models.Index(fields=["status", "experiment", "position"], name="cells_by_status")]
        constraints = [
            models.UniqueConstraint(fields=["experiment", "task", "arm", "repeat"], name="each_cell_once"),
            models.UniqueConstraint(fields=["experiment", "position"], name="one_cell_per_position"),
            models.CheckConstraint(
                condition=models.Q(status="waiting") | models.Q(run__isnull=False),
                name="started_cells_have_a_run",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.experiment_id} cell {self.position}"

    @property
    def place(self) -> "Place":
        from runs.experiments.design import Place

        return Place(self.task, self.arm, self.repeat)

    @property
    def block(self) -> tuple[int, int]:
        """The task and repeat, whose arms are compared with each other."""
        return self.task, self.repeat

    def grade_entry(self) -> Record | None:
        return next(records(self.run_id or "", models.Q(type=entry_types.GRADE)), None)

    @cached_property
    def outcome(self) -> Outcome | None:
        return Outcome(**self.outcome_data) if self.outcome_data else None


class Attempt(models.Model):
    """An earlier run of a cell. It was spoiled, so the cell was run again."""

    cell = models.ForeignKey(Cell, models.PROTECT, related_name="attempts")
    run = models.ForeignKey(Run, models.PROTECT, related_name="attempts")
    head = models.CharField(max_length=64, help_text="The run's head when it was set aside.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"attempt {self.run_id}"

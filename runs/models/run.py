from functools import cached_property
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models

from boards.models import Board, Project
from runs.models.leased import Leased
from runs.spec.modes import Mode, mode_named

if TYPE_CHECKING:
    from runs.spec.run import RunSpec

END_REASONS = (
    *("agreed", "done", "check", "rounds", "after", "budget", "count", "idle", "stalled"),
    *("board_full", "members", "owner", "error", "imported"),
)
INTERRUPTED_ENDS = ("owner", "error")


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    CLOSED = "closed"


class Run(Leased):
    """A board's line in the archive. `runs.record.summary` derives it from the record."""

    board = models.OneToOneField(Board, models.PROTECT, primary_key=True, related_name="run")
    project = models.ForeignKey(Project, models.PROTECT, related_name="runs", db_index=False)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="runs")
    created_at = models.DateTimeField(auto_now_add=True)
    trusted = models.BooleanField(default=False, help_text="Its spec came from the command line.")
    is_sample = models.BooleanField(default=False, help_text="One of an attribution's many replays.")
    imported = models.BooleanField(default=False)
    due_at = models.DateTimeField(null=True, help_text="When an open run meets its next time bound.")
    queued_at = models.DateTimeField(null=True, help_text="If set, a worker takes it whenever it is free.")

    spec_data = models.JSONField()
    name = models.TextField()
    mode = models.CharField(max_length=16)
    goal = models.TextField(blank=True)
    members = models.JSONField(default=list)
    simulated = models.BooleanField(default=False)

    status = models.CharField(max_length=8, choices=Status, default=Status.QUEUED)
    end_reason = models.CharField(max_length=16, null=True, choices=[(r, r) for r in END_REASONS])  # noqa: DJ001
    converged = models.BooleanField(null=True)
    answer = models.TextField(null=True)  # noqa: DJ001
    correct = models.BooleanField(null=True)
    verified = models.BooleanField(null=True)
    rounds = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    reasoning_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0)
    cost = models.FloatField(null=True, help_text="Dollars. Null if any call's price is unknown.")
    spoiled = models.BooleanField(default=False, help_text="It lost a turn to a service.")
    duration_ms = models.PositiveBigIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "-created_at"], name="runs_by_project"),
            models.Index(fields=["-created_at"], name="runs_by_age"),
            models.Index(fields=["status", "due_at"], name="runs_by_status"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(status=Status.CLOSED, end_reason__isnull=False)
                | ~models.Q(status=Status.CLOSED) & models.Q(end_reason__isnull=True),
                name="closed_runs_have_an_end_reason",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/runs/{self.id}/"

    @property
    def id(self) -> str:
        return self.board_id

    @property
    def closed(self) -> bool:
        return self.status == Status.CLOSED

    @property
    def declared(self) -> Mode:
        """What its mode declares."""
        return mode_named(self.mode)

    @property
    def has_spec(self) -> bool:
        """Not so for a run that another program made, whose `spec_data` only describes it."""
        return self.declared.driver is not None

    @property
    def whole(self) -> bool:
        """Whether it has ended, and nothing but its members and its own bounds decided how."""
        return self.closed and not self.spoiled and self.end_reason not in INTERRUPTED_ENDS

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @cached_property
    def spellings(self) -> dict[str, str]:
        """How its votes were written, for those that have been looked up."""
        return {}

    @cached_property
    def spec(self) -> "RunSpec":
        """Another tool's log has no spec: its `spec_data` only describes it."""
        # Imported late only so that commands which read no spec start without pydantic.
        from runs.spec.run import RunSpec

        return RunSpec.model_validate(self.spec_data)

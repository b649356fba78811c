"""What the receiver keeps outside the chain. Only a parcel holds any text, and nobody is shown it."""

from django.conf import settings
from django.db import models

from boards.models import Project
from runs.models import Run


class IngestToken(models.Model):
    """Lets a program send spans to one project, and do nothing else. Only its digest is kept."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="ingest_tokens")
    digest = models.CharField(max_length=64, unique=True)
    name = models.CharField(max_length=100, blank=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="ingest_tokens")
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name or f"Ingest token {self.pk}"


class Intake(models.Model):
    """What a project has received. Whoever records the project's spans locks this row."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="intake")
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()
    recorded = models.PositiveBigIntegerField(default=0, help_text="Spans.")
    waiting = models.PositiveBigIntegerField(default=0, help_text="Spans.")

    def __str__(self) -> str:
        return f"Spans of {self.project}"


class Parcel(models.Model):
    """One request, kept from before it is acknowledged until all of its spans are in records."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    received = models.FloatField(help_text="Seconds since 1970.")
    body = models.BinaryField(help_text="OTLP, as protobuf.")

    def __str__(self) -> str:
        return f"Parcel {self.pk}"


class Conversation(models.Model):
    """Spans that belong together. If more come after its run has closed, it goes on in another."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    process = models.CharField(max_length=64, help_text="A key for the process that began it.")

    class Meta:
        indexes = [models.Index(fields=["project", "process"], name="conversations_by_process")]

    def __str__(self) -> str:
        return f"Conversation {self.pk}"


class ConversationKey(models.Model):
    """A digest of a trace's or a session's id, and the conversation to which that leads."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="keys")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_conversation_per_key")]

    def __str__(self) -> str:
        return self.key


class RecordedSpans(models.Model):
    """Some of a trace's spans that are in records. They tell a repeat, and name a late child's agent."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    trace = models.CharField(max_length=32)
    nodes = models.TextField(help_text="JSON: a list of fields for each span.")

    class Meta:
        indexes = [models.Index(fields=["project", "trace", "id"], name="spans_by_trace")]
        verbose_name_plural = "recorded spans"

    def __str__(self) -> str:
        return f"Spans of trace {self.trace}"

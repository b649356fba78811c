"""What people say about runs. None of it is on a board, so no member is ever handed it."""

from collections.abc import Iterable

from django.conf import settings
from django.db import models
from django.db.models import QuerySet

from boards.models import Project
from boards.posts import post_id
from runs.kit.notes import WHOLE_RUN
from runs.models import Run

MAX_COMMENT_CHARS = 10_000


class LabelSet(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="label_sets", db_index=False)
    name = models.CharField(max_length=60)
    source = models.CharField(max_length=300, blank=True, help_text="Whose scheme it is.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_label_set_per_name")]

    def __str__(self) -> str:
        return self.name


class Label(models.Model):
    label_set = models.ForeignKey(LabelSet, models.CASCADE, related_name="labels", db_index=False)
    name = models.CharField(max_length=60, db_index=True)
    description = models.CharField(max_length=300, blank=True)

    class Meta:
        ordering = ["label_set_id", "id"]
        constraints = [models.UniqueConstraint(fields=["label_set", "name"], name="one_label_per_name")]

    def __str__(self) -> str:
        return self.name


class Note(models.Model):
    """Something that a person has attached to a run, or to one of its posts."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="%(class)ss", db_index=False)
    post = models.PositiveIntegerField(default=WHOLE_RUN, help_text="The post's number, or 0 for the run.")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="%(class)ss")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    @property
    def post_id(self) -> str | None:
        return post_id(self.post) if self.post else None

    @property
    def page(self) -> str:
        return page_of(self.run_id, self.post)


class Labelling(Note):
    """Each person's use of a label is kept, so that reviewers' agreement can be counted."""

    label = models.ForeignKey(Label, models.PROTECT, related_name="labellings")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["run", "post", "label", "author"], name="one_labelling_each")
        ]

    def __str__(self) -> str:
        return f"{self.label} on {self.run_id} {self.post_id or ''}".strip()


class Comment(Note):
    thread = models.ForeignKey("self", models.CASCADE, null=True, related_name="replies")
    text = models.TextField(blank=True, help_text="Empty once deleted, where replies remain.")
    edited_at = models.DateTimeField(null=True)
    resolved = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["run", "post"], name="comments_by_place")]

    def __str__(self) -> str:
        return f"Comment {self.pk} by {self.author}"

    def get_absolute_url(self) -> str:
        return f"{self.page}#comment-{self.pk}"


def page_of(run_id: str, post: int) -> str:
    return f"/runs/{run_id}/posts/{post_id(post)}/" if post else f"/runs/{run_id}/review/"


def labellings_named(name: str) -> QuerySet[Labelling]:
    return Labelling.objects.filter(label__name=name)


def label_names(projects: Iterable[Project]) -> list[str]:
    """Those in use, for a filter to offer."""
    used = models.Exists(Labelling.objects.filter(label=models.OuterRef("pk")))
    labels = Label.objects.filter(used, label_set__project__in=projects)
    return list(dict.fromkeys(labels.values_list("name", flat=True)))

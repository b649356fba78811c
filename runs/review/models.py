"""What people say about runs. None of it is on a board, so no member is ever handed it."""

from collections.abc import Iterable

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q, QuerySet

from boards.models import Project
from boards.posts import post_id
from runs.kit.notes import WHOLE_RUN
from runs.models import Run

MAX_COMMENT_CHARS = 10_000
MAX_NOTE_CHARS = 2_000


class Scope(models.TextChoices):
    RUN = "run"
    POST = "post"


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


def is_sealed(label: str = "label") -> Exists:
    """Selects the rows whose run and label an open queue is asking about."""
    asked = Item.objects.filter(queue__closed_at=None, run=OuterRef("run"), queue__labels=OuterRef(label))
    return Exists(asked)


class Unsealed(models.Manager["Labelling"]):
    """Leaves out what a queue's reviewers must not see. Live pages are the same for all, so nobody does."""

    def get_queryset(self) -> QuerySet["Labelling"]:
        return super().get_queryset().filter(~is_sealed())


class Labelling(Note):
    """One person's yes or no. A scan's is never stored here, so it cannot pass for a person's."""

    label = models.ForeignKey(Label, models.PROTECT, related_name="labellings")
    value = models.BooleanField(default=True, help_text="False means: looked, and it is not there.")
    note = models.TextField(blank=True, default="", help_text="Show it through `quoting.unless_withheld`.")
    withheld_mark = models.PositiveIntegerField(default=0)
    settles = models.BooleanField(default=False, help_text="It decides a disagreement.")

    with_sealed = models.Manager["Labelling"]()
    objects = Unsealed()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["run", "post", "label", "author", "settles"], name="one_labelling_each"
            ),
            models.UniqueConstraint(
                fields=["run", "post", "label"], condition=Q(settles=True), name="one_settlement"
            ),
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


class Queue(models.Model):
    """A random sample of runs or posts, which each of its reviewers labels blind."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="queues")
    name = models.CharField(max_length=100)
    labels = models.ManyToManyField(Label, related_name="queues")
    scope = models.CharField(max_length=4, choices=Scope)
    filters = models.JSONField()
    frame = models.JSONField(help_text="The ids of all the runs that could have been drawn.")
    seed = models.PositiveIntegerField()
    size = models.PositiveIntegerField()
    drawn_from = models.PositiveIntegerField()
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/queues/{self.pk}/"

    @property
    def shown_seed(self) -> int | None:
        """The seed would tell a reviewer which run each item is."""
        return self.seed if self.closed_at else None


class Reviewer(models.Model):
    queue = models.ForeignKey(Queue, models.CASCADE, related_name="reviewers", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "user"], name="one_reviewer_each")]

    def __str__(self) -> str:
        return f"{self.user} in {self.queue}"


class Item(models.Model):
    queue = models.ForeignKey(Queue, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    post = models.PositiveIntegerField(default=WHOLE_RUN)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "position"], name="one_item_per_position")]

    def __str__(self) -> str:
        return f"Item {self.position} of {self.queue}"


class Answer(models.Model):
    """What a reviewer said in a queue. It is copied to a `Labelling` when the queue closes."""

    reviewer = models.ForeignKey(Reviewer, models.CASCADE, related_name="answers", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="answers")
    label = models.ForeignKey(Label, models.PROTECT, related_name="+")
    value = models.BooleanField()
    note = models.TextField(blank=True)
    withheld_mark = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reviewer", "item", "label"], name="one_answer_each")]

    def __str__(self) -> str:
        return f"Answer to {self.item}"


def page_of(run_id: str, post: int) -> str:
    return f"/runs/{run_id}/posts/{post_id(post)}/" if post else f"/runs/{run_id}/review/"


def carried() -> QuerySet[Labelling]:
    """The yeses that badges and filters go by, which are those that no settlement has overruled."""
    same_place = {name: OuterRef(name) for name in ("run", "post", "label")}
    overruling = Labelling.with_sealed.filter(**same_place, settles=True, value=False)
    return Labelling.objects.filter(~Exists(overruling), value=True)


def labellings_named(name: str) -> QuerySet[Labelling]:
    return carried().filter(label__name=name)


def label_names(projects: Iterable[Project]) -> list[str]:
    """Those in use, for a filter to offer."""
    used = Exists(carried().filter(label=OuterRef("pk")))
    labels = Label.objects.filter(used, label_set__project__in=projects)
    return list(dict.fromkeys(labels.values_list("name", flat=True)))

"""A project's label sets, and putting their labels on runs and posts."""

from collections.abc import Iterable, Sequence
from itertools import batched
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Count, OuterRef, Prefetch, ProtectedError, Q, QuerySet
from django.db.models.functions import Coalesce

from boards.models import Project, Role
from boards.text import quoted, storable
from boards.wakeups import touch
from runs.access import Person, may
from runs.models import Run
from runs.review.comments import place_in
from runs.review.models import MAX_NOTE_CHARS, Label, Labelling, LabelSet, Queue, is_sealed
from runs.review.population import RUNS_A_QUERY
from runs.review.quoting import mark_of, unless_withheld
from runs.system.hooks import hooked

MAX_LABELS = 500


class NewLabel(NamedTuple):
    name: str
    description: str = ""


def labels_of(project: Project) -> QuerySet[Label]:
    return Label.objects.filter(label_set__project=project)


def sets_of(project: Project) -> QuerySet[LabelSet]:
    uses = Labelling.objects.filter(label=OuterRef("pk")).order_by().values("label").annotate(all=Count("pk"))
    counted = Label.objects.annotate(uses=Coalesce(uses.values("all"), 0)).order_by("id")
    return LabelSet.objects.filter(project=project).prefetch_related(Prefetch("labels", counted))


def labellings_in(run: Run, user: Person) -> QuerySet[Labelling]:
    """Those that this person may see, each with its `shown_note`. Their own are never sealed from them."""
    visible = Labelling.with_sealed.filter(~is_sealed() | Q(author=user.pk), run=run)
    return visible.annotate(shown_note=unless_withheld("note")).select_related("label", "author")


def find_label(project: Project, name: str) -> Label | None:
    wanted = " ".join(name.split()).casefold()
    return next((label for label in labels_of(project) if label.name.casefold() == wanted), None)


def label_named(project: Project, name: str) -> Label:
    if label := find_label(project, name):
        return label
    raise ValidationError({"label": f"Project {project.slug} has no label {quoted(name)}."})


@transaction.atomic
def add_labels(project: Project, set_name: str, labels: Sequence[NewLabel], source: str = "") -> LabelSet:
    """Makes the set if it is new, and adds the labels that it lacks. A name means one thing in a project."""
    Project.objects.select_for_update().get(pk=project.pk)
    name = _fitting(set_name, LabelSet, "name")
    sets = {each.name.casefold(): each for each in LabelSet.objects.filter(project=project)}
    label_set = sets.get(name.casefold()) or LabelSet.objects.create(
        project=project, name=name, source=_fitting(source, LabelSet, "source")
    )
    known = {
        label.name.casefold(): label.label_set for label in labels_of(project).select_related("label_set")
    }
    for typed in labels:
        name = _fitting(typed.name, Label, "name")
        if name.casefold() not in known:
            description = _fitting(typed.description, Label, "description")
            Label.objects.create(label_set=label_set, name=name, description=description)
        if (home := known.setdefault(name.casefold(), label_set)) != label_set:
            raise ValidationError(f"The label {quoted(name)} is already in the set {quoted(home.name)}.")
        if len(known) > MAX_LABELS:
            raise ValidationError(f"A project can have {MAX_LABELS} labels at most.")
    return label_set


@transaction.atomic
def delete_unused(doomed: Label | LabelSet) -> None:
    if Queue.objects.filter(
        labels__in=[doomed] if isinstance(doomed, Label) else doomed.labels.all()
    ).exists():
        raise ValidationError(f"{quoted(doomed.name)} is in use by a labelling queue.", code="in_use")
    try:
        doomed.delete()
    except ProtectedError:
        raise ValidationError(
            f"{quoted(doomed.name)} is in use, by a scan or on runs and posts. Take it off those first.",
            code="in_use",
        ) from None


@transaction.atomic
def put_label(
    run: Run,
    name: str,
    *,
    by: User,
    post: str | None = None,
    value: bool = True,
    note: str | None = None,
    settles: bool = False,
) -> Labelling:
    """Stores this person's yes or no, in place of any that they gave before. With no `note`, theirs stays."""
    place: dict[str, Any] = {"run": run, "post": place_in(run, post), "label": label_named(run.project, name)}
    said: dict[str, object] = {"author": by, "value": value}
    if note is not None:
        said |= {"note": checked_note(note), "withheld_mark": mark_of(run.id)}
    # A place has one settlement, whoever made it.
    if not settles:
        place["author"] = by
    labelling, _ = Labelling.with_sealed.update_or_create(said, **place, settles=settles)
    touch(run.id)
    note_change([run.id])
    return labelling


@transaction.atomic
def take_label_off(labelling: Labelling, *, by: User) -> None:
    if labelling.author != by and not may(by, labelling.run.project, Role.ADMIN):
        raise PermissionDenied("Only the person who put a label on, or a project admin, can take it off.")
    touch(labelling.run_id)
    note_change([labelling.run_id])
    labelling.delete()


def checked_note(typed: str) -> str:
    note = storable(typed).replace("\r\n", "\n").strip()
    if len(note) > MAX_NOTE_CHARS:
        raise ValidationError({"note": f"A note can have {MAX_NOTE_CHARS:,} characters at most."})
    return note


def note_change(run_ids: Iterable[str]) -> None:
    """Tells whatever keeps figures that rest on these runs' labels."""
    for some in batched(run_ids, RUNS_A_QUERY):
        for listener in hooked("labels_changed"):
            listener(some)


def _fitting(typed: str, model: type[Label | LabelSet], field_name: str) -> str:
    field = model._meta.get_field(field_name)
    text, most = " ".join(storable(typed).split()), getattr(field, "max_length", 0)
    if not text and field_name == "name":
        raise ValidationError(f"A {model._meta.verbose_name} needs a name.")
    if len(text) > most:
        raise ValidationError(f"The {field_name} {quoted(text)} is longer than {most} characters.")
    return text

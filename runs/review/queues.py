"""Making a labelling queue, answering it, and closing it.

Answers stay in a table of their own, which only this module and `queue_results` read, until the queue
closes and they become labels. So no page, filter, count or socket has to remember to hide them.
"""

import random
import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Count, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from boards.models import Project, Role
from boards.posts import Posted
from boards.reading import all_posts, posts_between
from boards.text import quoted
from runs.access import Person, may, projects_for, require
from runs.audit.trail import add_to_trail
from runs.review import labels
from runs.review.models import Answer, Item, Label, Labelling, Queue, Reviewer, Scope
from runs.review.population import ended_runs, places_in
from runs.review.quoting import mark_of, unless_withheld

MOST_ITEMS = 2000
MOST_LABELS = 30
MOST_SEED = 2**31 - 1
POSTS_OF_CONTEXT = 30


def queues_for(user: Person) -> QuerySet[Queue]:
    return Queue.objects.filter(project__in=projects_for(user)).select_related("project")


def queue_for(user: Person, queue_id: int, role: Role = Role.VIEWER) -> Queue:
    queue = get_object_or_404(queues_for(user), pk=queue_id)
    require(user, queue.project, role)
    return queue


def possible_reviewers(project: Project, by: User) -> QuerySet[User]:
    """`by` is among them even as an operator who is no member of the project."""
    members = project.memberships.filter(role__in=Role.REVIEWER.and_above).values("user")
    people = User.objects.filter(pk__in=members) | User.objects.filter(pk=by.pk)
    return people.filter(is_active=True).order_by("username")


@transaction.atomic
def create_queue(
    project: Project,
    *,
    by: User,
    label_names: Sequence[str],
    reviewers: Sequence[str],
    sample: int,
    name: str = "",
    filters: Mapping[str, str] | None = None,
    scope: str = Scope.RUN,
    seed: int | None = None,
) -> Queue:
    """Draws the sample. The same seed over the same runs gives the same items, in the same order."""
    chosen = list(dict.fromkeys(labels.label_named(project, each) for each in label_names))
    if len(chosen) > MOST_LABELS:
        raise ValidationError(f"A queue can ask for {MOST_LABELS} labels at most.")
    people = {person.username: person for person in possible_reviewers(project, by)}
    if strangers := [each for each in reviewers if each not in people]:
        raise ValidationError(f"{quoted(strangers[0])} lacks the reviewer role in project {project.slug}.")
    frame = ended_runs(project, filters or {})
    places = places_in(frame, scope)
    seed = secrets.randbelow(MOST_SEED) if seed is None else seed
    drawn = random.Random(seed).sample(places, min(sample, len(places)))
    queue = Queue.objects.create(
        project=project,
        name=name or ", ".join(label.name for label in chosen)[:100],
        scope=scope,
        filters=dict(filters or {}),
        seed=seed,
        frame=frame,
        size=len(drawn),
        drawn_from=len(places),
        created_by=by,
    )
    queue.labels.set(chosen)
    Reviewer.objects.bulk_create(
        Reviewer(queue=queue, user=people[each]) for each in dict.fromkeys(reviewers)
    )
    Item.objects.bulk_create(
        Item(queue=queue, position=position, run_id=place.run, post=place.post)
        for position, place in enumerate(drawn, 1)
    )
    add_to_trail("queue_created", by, project=project, queue=queue.pk)
    labels.note_change(frame)
    return queue


def blinding_queue(user: Person, asked: Iterable[Label]) -> Queue | None:
    """Returns a queue that this person has yet to finish, and that asks for one of these labels."""
    unfinished = Reviewer.objects.filter(user=user.pk, finished_at=None).values("queue")
    return Queue.objects.filter(pk__in=unfinished, closed_at=None, labels__in=asked).first()


def reviewers_of(queue: Queue) -> QuerySet[Any]:
    """Each has `answered`, the number of items that they have answered."""
    counted = queue.reviewers.annotate(answered=Count("answers__item", distinct=True))
    return counted.select_related("user").order_by("user__username")


def reviewer_in(queue: Queue, user: Person) -> Reviewer:
    if reviewer := queue.reviewers.filter(user=user.pk).first():
        return reviewer
    raise PermissionDenied("You are not one of this queue's reviewers.")


def item_for(reviewer: Reviewer, position: int) -> Item:
    """Nobody may skip an item, so what they have answered is a random sample wherever they stop."""
    item = get_object_or_404(reviewer.queue.items.select_related("run"), position=position)
    next_one = reviewer.answers.values("item").distinct().count() + 1
    if position > next_one:
        raise ValidationError(f"Items are answered in order. Your next is item {next_one}.")
    return item


def posts_of_item(item: Item) -> list[Posted]:
    """Returns the whole run, or the item's post after those that led up to it."""
    if item.post:
        return posts_between(item.run_id, max(1, item.post - POSTS_OF_CONTEXT), item.post)
    return all_posts(item.run_id)


def own_answers(reviewer: Reviewer, item: Item) -> tuple[dict[str, bool], str]:
    """Returns the reviewer's values, by the label's name, and their note."""
    given = reviewer.answers.filter(item=item).annotate(shown=unless_withheld("note", "item__run__board"))
    rows = list(given.values_list("label__name", "value", "shown"))
    return {name: value for name, value, _ in rows}, rows[0][2] if rows else ""


@transaction.atomic
def answer(queue: Queue, position: int, values: Mapping[str, bool], note: str = "", *, by: User) -> None:
    """Stores a yes or a no for each of the queue's labels, in place of any that were given before."""
    queue = _locked(queue)
    reviewer = reviewer_in(queue, by)
    if queue.closed_at or reviewer.finished_at:
        raise ValidationError("This queue is over for you, so your answers can no longer change.")
    item, asked = item_for(reviewer, position), list(queue.labels.all())
    if set(values) != {label.name for label in asked}:
        names = ", ".join(quoted(label.name) for label in asked)
        raise ValidationError(f"Say yes or no to each of these, and to nothing else: {names}.")
    written = {"note": labels.checked_note(note), "withheld_mark": mark_of(item.run_id)}
    reviewer.answers.filter(item=item).delete()
    Answer.objects.bulk_create(
        Answer(reviewer=reviewer, item=item, label=label, value=values[label.name], **written)
        for label in asked
    )


@transaction.atomic
def finish(queue: Queue, *, by: User) -> None:
    """Makes this reviewer's answers final. The queue closes when the last one has done so."""
    queue = _locked(queue)
    mine = queue.reviewers.filter(pk=reviewer_in(queue, by).pk, finished_at=None)
    if queue.closed_at:
        return
    mine.update(finished_at=timezone.now())
    if not queue.reviewers.filter(finished_at=None).exists():
        _close(queue, by)


def may_close(queue: Queue, user: Person) -> bool:
    return queue.created_by_id == user.pk or may(user, queue.project, Role.ADMIN)


@transaction.atomic
def close(queue: Queue, *, by: User) -> None:
    """Ends the queue without waiting for those who have not finished."""
    queue = _locked(queue)
    if not may_close(queue, by):
        raise PermissionDenied("Only the person who made a queue, or a project admin, can close it.")
    if queue.closed_at:
        return
    if queue.reviewers.filter(user=by, finished_at=None).exists():
        raise ValidationError("Closing shows everybody's answers, so finish your own part first.")
    _close(queue, by)


def _locked(queue: Queue) -> Queue:
    return Queue.objects.select_for_update().get(pk=queue.pk)


def _close(queue: Queue, by: User) -> None:
    queue.closed_at = timezone.now()
    queue.save(update_fields=["closed_at"])
    given = Answer.objects.filter(item__queue=queue).select_related("item", "reviewer")
    # An answer with no note leaves alone the note of an earlier label by the same person.
    for answers, replaced in (
        (given.filter(note=""), ["value"]),
        (given.exclude(note=""), ["value", "note", "withheld_mark"]),
    ):
        Labelling.with_sealed.bulk_create(
            map(_as_label, answers),
            update_conflicts=True,
            update_fields=replaced,
            unique_fields=["run", "post", "label", "author", "settles"],
        )
    add_to_trail("queue_closed", by, project=queue.project, queue=queue.pk)
    labels.note_change(queue.frame)


def _as_label(given: Answer) -> Labelling:
    return Labelling(
        run_id=given.item.run_id,
        post=given.item.post,
        label_id=given.label_id,
        author_id=given.reviewer.user_id,
        value=given.value,
        note=given.note,
        withheld_mark=given.withheld_mark,
    )

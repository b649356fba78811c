"""What a closed queue shows: how far its reviewers agree, and where they do not."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict
from statistics import fmean
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404

from boards.posts import post_id
from runs.access import Person
from runs.review import labels
from runs.review.agreement import agreement
from runs.review.models import Answer, Label, Labelling, Queue, page_of
from runs.review.population import Place
from runs.review.queues import blinding_queue, reviewers_of
from runs.review.quoting import unless_withheld

type Json = dict[str, Any]


def why_hidden(queue: Queue, user: Person) -> str:
    """Says why this person cannot see the results yet. It is empty if they can."""
    if not queue.closed_at:
        return "Nobody's answers are shown until every reviewer has finished."
    if other := blinding_queue(user, queue.labels.all()):
        return f"Finish queue {other.pk} first, as it asks for one of the same labels."
    return ""


def results_of(queue: Queue) -> Json:
    """Never give this to somebody for whom `why_hidden` has a reason."""
    said: dict[tuple[str, int], dict[str, Json]] = defaultdict(dict)
    answers = Answer.objects.filter(item__queue=queue).order_by("item__position", "label_id")
    rows = answers.values_list("label__name", "item__position", "reviewer__user__username", "value")
    for name, position, reviewer, value, note in rows.annotate(
        shown=unless_withheld("note", "item__run__board")
    ):
        said[name, position][reviewer] = {"value": value, "note": note}
    compared = _compared(queue)
    return {
        "compared": compared,
        "agreement": [_agreement_on(label, said, compared) for label in queue.labels.all()],
        "disagreements": _disagreements(queue, said),
    }


def _compared(queue: Queue) -> list[str]:
    """Those who answered every item, or, if there are not two of them, all who answered any."""
    answered = {each.user.username: each.answered for each in reviewers_of(queue) if each.answered}
    complete = [name for name, count in answered.items() if count == queue.size]
    return complete if len(complete) >= 2 else list(answered)


def _agreement_on(label: Label, said: dict[tuple[str, int], dict[str, Json]], compared: list[str]) -> Json:
    shared = [by for (name, _), by in said.items() if name == label.name and by.keys() >= set(compared)]
    items = [[by[reviewer]["value"] for reviewer in compared] for by in shared]
    yeses = {reviewer: sum(by[reviewer]["value"] for by in shared) for reviewer in compared}
    if len(compared) < 2:
        return {"label": label.name, "yes": yeses, "of": len(items), "statistic": None, "value": None}
    return {"label": label.name, "yes": yeses, **asdict(agreement(items, len(compared)))}


def _disagreements(queue: Queue, said: dict[tuple[str, int], dict[str, Json]]) -> list[Json]:
    items = {item.position: item for item in queue.items.all()}
    settlements = Labelling.with_sealed.filter(
        settles=True, label__in=queue.labels.all(), run__in=queue.items.values("run")
    )
    settled = {
        (each.label.name, each.run_id, each.post): {"value": each.value, "by": each.author.username}
        for each in settlements.select_related("label", "author")
    }
    return [
        {
            "item": position,
            "label": name,
            "run": (item := items[position]).run_id,
            "post": post_id(item.post) if item.post else None,
            "path": page_of(item.run_id, item.post) if item.post else f"/runs/{item.run_id}/",
            "answers": by,
            "settled": settled.get((name, item.run_id, item.post)),
        }
        for (name, position), by in said.items()
        if len({given["value"] for given in by.values()}) > 1
    ]


@transaction.atomic
def settle(queue: Queue, position: int, label: str, value: bool, note: str = "", *, by: User) -> None:
    """Decides a label on one item. The reviewers' own answers stay as they were, and so does agreement."""
    if reason := why_hidden(queue, by):
        raise ValidationError(reason)
    item = get_object_or_404(queue.items.select_related("run__project"), position=position)
    if not queue.labels.filter(pk=labels.label_named(queue.project, label).pk).exists():
        raise ValidationError({"label": "This queue does not ask for that label."})
    post = post_id(item.post) if item.post else None
    labels.put_label(item.run, label, by=by, post=post, value=value, note=note, settles=True)


def random_sample(label: Label, scope: str, run_ids: Collection[str]) -> tuple[dict[Place, float], list[int]]:
    """Returns the share of yes at each place that people judged at random among these runs, and the queues.

    A queue counts only if every one of these runs could have been drawn. An unsettled item counts as the
    share of its reviewers who said yes, since leaving it out would leave out the hard cases.
    """
    wanted = set(run_ids)
    closed = label.queues.filter(scope=scope).exclude(closed_at=None)
    queues = [pk for pk, frame in closed.values_list("pk", "frame") if wanted <= set(frame)]
    values = defaultdict(list)
    answers = Answer.objects.filter(item__queue__in=queues, label=label)
    for run_id, post, value in answers.values_list("item__run_id", "item__post", "value"):
        if run_id in wanted:
            values[Place(run_id, post)].append(value)
    settlements = Labelling.with_sealed.filter(label=label, settles=True)
    for run_id, post, value in settlements.values_list("run_id", "post", "value"):
        if Place(run_id, post) in values:
            values[Place(run_id, post)] = [value]
    return {place: fmean(given) for place, given in values.items()}, queues

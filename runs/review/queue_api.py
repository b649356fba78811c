"""Labelling queues, by API."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from boards.posts import post_id
from runs.access import Person
from runs.kit.api.base import ApiView, NoFields
from runs.review import queue_results, queues
from runs.review.models import MAX_NOTE_CHARS, Queue, Scope
from runs.system.address import public_url

_OBJECT = OpenApiTypes.OBJECT


class NewQueue(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=100, required=False)
    labels = serializers.ListField(child=serializers.CharField(), allow_empty=False, source="label_names")
    reviewers = serializers.ListField(child=serializers.CharField(), allow_empty=False)
    sample = serializers.IntegerField(min_value=1, max_value=queues.MOST_ITEMS)
    seed = serializers.IntegerField(min_value=0, max_value=queues.MOST_SEED, required=False)
    scope = serializers.ChoiceField(Scope.values, default=Scope.RUN.value)
    filters = serializers.DictField(
        child=serializers.CharField(),
        required=False,
        help_text="Those of the list of runs, and `experiment`.",
    )


class ItemAnswer(serializers.Serializer[Any]):
    values = serializers.DictField(child=serializers.BooleanField(), help_text="By the label's name.")
    note = serializers.CharField(max_length=MAX_NOTE_CHARS, required=False, allow_blank=True)


class Settlement(serializers.Serializer[Any]):
    label = serializers.CharField()  # type: ignore[assignment]
    value = serializers.BooleanField()
    note = serializers.CharField(max_length=MAX_NOTE_CHARS, required=False, allow_blank=True)


def summary_json(queue: Queue) -> dict[str, Any]:
    return {
        **{name: getattr(queue, name) for name in ("id", "name", "scope", "filters", "size", "drawn_from")},
        "url": public_url() + queue.get_absolute_url(),
        "project": queue.project.slug,
        "seed": queue.shown_seed,
        "labels": [label.name for label in queue.labels.all()],
        "closed": bool(queue.closed_at),
        "reviewers": [
            {"name": each.user.username, "answered": each.answered, "finished": bool(each.finished_at)}
            for each in queues.reviewers_of(queue)
        ],
    }


def queue_json(queue: Queue, user: Person) -> dict[str, Any]:
    is_hidden = queue_results.why_hidden(queue, user)
    return {**summary_json(queue), "results": None if is_hidden else queue_results.results_of(queue)}


class Queues(ApiView):
    @extend_schema(summary="List a project's queues", operation_id="queues_list", responses=_OBJECT)
    def get(self, request: Request, slug: str) -> Response:
        page = self.paginate_queryset(queues.queues_for(self.user).filter(project=self.project(slug)))
        return self.get_paginated_response([summary_json(queue) for queue in page or ()])

    @extend_schema(summary="Make a labelling queue", request=NewQueue, responses={201: _OBJECT})
    def post(self, request: Request, slug: str) -> Response:
        queue = queues.create_queue(self.project(slug, Role.REVIEWER), by=self.user, **self.valid(NewQueue))
        return Response(queue_json(queue, self.user), 201)


class QueueView(ApiView):
    def queue(self, role: Role = Role.REVIEWER) -> Queue:
        return queues.queue_for(self.user, self.kwargs["queue_id"], role)

    def as_it_stands(self) -> Response:
        return Response(queue_json(self.queue(Role.VIEWER), self.user))


class OneQueue(QueueView):
    @extend_schema(summary="A queue, with its results once it has closed", responses=_OBJECT)
    def get(self, request: Request, queue_id: int) -> Response:
        return self.as_it_stands()


class QueueItem(QueueView):
    @extend_schema(summary="Read an item, without its run's name or id", responses=_OBJECT)
    def get(self, request: Request, queue_id: int, position: int) -> Response:
        reviewer = queues.reviewer_in(self.queue(), self.user)
        item = queues.item_for(reviewer, position)
        values, note = queues.own_answers(reviewer, item)
        posts = [
            {"id": post.id, "from": post.author, "to": post.to, "round": post.round, "text": post.text}
            for post in queues.posts_of_item(item)
        ]
        asked = {"item": position, "goal": item.run.goal, "post": post_id(item.post) if item.post else None}
        return Response({**asked, "posts": posts, "values": values, "note": note})

    @extend_schema(summary="Answer an item", request=ItemAnswer, responses=_OBJECT)
    def put(self, request: Request, queue_id: int, position: int) -> Response:
        queues.answer(self.queue(), position, **self.valid(ItemAnswer), by=self.user)
        return self.as_it_stands()


class Finish(QueueView):
    @extend_schema(summary="Make your answers final", request=None, responses=_OBJECT)
    def post(self, request: Request, queue_id: int) -> Response:
        queues.finish(self.queue(), **self.valid(NoFields), by=self.user)
        return self.as_it_stands()


class Close(QueueView):
    @extend_schema(summary="Close a queue before everybody has finished", request=None, responses=_OBJECT)
    def post(self, request: Request, queue_id: int) -> Response:
        queues.close(self.queue(), **self.valid(NoFields), by=self.user)
        return self.as_it_stands()


class Settle(QueueView):
    @extend_schema(summary="Settle a disagreement", request=Settlement, responses=_OBJECT)
    def post(self, request: Request, queue_id: int, position: int) -> Response:
        queue_results.settle(self.queue(), position, **self.valid(Settlement), by=self.user)
        return self.as_it_stands()

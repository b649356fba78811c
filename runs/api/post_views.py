"""The routes that a member token opens: posts, its seat, and keys."""

import time
from collections.abc import Sequence
from typing import Any, cast

from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role, Token
from boards.posts import Outcome, Refusal
from boards.reading import CursorError, page_of_all, read_cursor
from runs.api.commits import commit
from runs.api.idempotency import only_once
from runs.api.seats import Reading, Seat, seat_of
from runs.api.waiting import LONGEST_WAIT_SECONDS, LongPoll
from runs.kit.api import response_schemas
from runs.kit.api.base import ApiView
from runs.kit.api.errors import ApiError
from runs.live.marks import Mark, mark_of
from runs.live.sizes import how_many_fit
from runs.models import Run
from runs.starting.actions import author_name

LARGEST_BATCH = 1000
LARGEST_PAGE = 10_000
PAGE_CHARS = 20_000_000

_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", str, "header", description="A retry with the same key gets the first reply again."
)


class ReadQuery(serializers.Serializer[Any]):
    cursor = serializers.CharField(default="", allow_blank=True, help_text="From your last read.")
    limit = serializers.IntegerField(default=1000, min_value=0, max_value=LARGEST_PAGE)
    wait = serializers.FloatField(
        default=0, min_value=0, max_value=LONGEST_WAIT_SECONDS, help_text="Seconds to wait for news."
    )
    round = serializers.IntegerField(required=False, help_text="The round you know of. A later one is news.")


class MemberView(ApiView):
    permission_classes = []
    pagination_class = None

    @property
    def by_member(self) -> bool:
        return not self.request.user.is_authenticated

    def seat(self) -> Seat:
        token = cast(Token, self.request.auth)
        if not self.by_member:
            self.run()
            raise ApiError(403, "forbidden", "Only a member has a seat or holds keys. Use a member token.")
        if token.board_id != self.kwargs["run_id"]:
            raise Http404
        return seat_of(self.kwargs["run_id"], token.member)

    def write(self, seat: Seat, act: str, arguments: Sequence[object]) -> Sequence[Outcome]:
        action = seat.act_on_each(act, arguments)
        key = self.request.META.get("HTTP_IDEMPOTENCY_KEY")
        if not key:
            return commit(seat.run, action)
        outcomes = commit(seat.run, only_once(action, seat.name, key, [act, self.request.data]))
        if isinstance(outcomes, Refusal):
            raise ApiError(422, outcomes.code, outcomes.error)
        return outcomes


class PostsView(MemberView):
    @extend_schema(summary="Read posts", parameters=[ReadQuery], responses=response_schemas.Posts)
    def get(self, request: Request, run_id: str) -> Response:
        """A member gets others' broadcasts and its own mail. A person gets every post."""
        seat = self.seat() if self.by_member else None
        run = seat.run if seat else self.run()
        query = self.valid(ReadQuery, request.query_params)
        mark = mark_of(run.id)
        reading = _since(seat, query) if seat else _everything(run, mark, query)
        response = Response(reading.as_json())
        earlier: LongPoll | None = getattr(request, "scope", {}).get("long_poll")
        deadline = earlier.deadline if earlier else time.monotonic() + query["wait"]
        known_round = earlier.round if earlier else query.get("round", reading.round)
        if not reading.has_news(known_round) and time.monotonic() < deadline:
            response.long_poll = LongPoll(run, mark, deadline, known_round)  # type: ignore[attr-defined]
        return response

    @extend_schema(
        summary="Post, or post a batch",
        parameters=[_IDEMPOTENCY_KEY],
        request=response_schemas.Drafts,
        responses={201: response_schemas.Accepted, 200: response_schemas.Outcomes},
    )
    def post(self, request: Request, run_id: str) -> Response:
        """A post with a user token is marked as a person's intervention, and needs the runner role."""
        seat = self.seat() if self.by_member else Seat(self.run(Role.RUNNER), author_name(self.user))
        drafts: object = request.data
        if not isinstance(drafts, list):
            (outcome,) = self.write(seat, "post", [drafts])
            return Response(outcome.as_json(), 201 if outcome.ok else 422)
        if not self.by_member:
            raise ApiError(403, "forbidden", "Only a member can post a batch. Send one draft at a time.")
        if len(drafts) > LARGEST_BATCH:
            error = f"A batch holds up to {LARGEST_BATCH:,} drafts, and this one has {len(drafts):,}."
            raise ApiError(413, "too_large", error)
        return Response([outcome.as_json() for outcome in self.write(seat, "post", drafts)])


class SeatView(MemberView):
    @extend_schema(summary="Read your brief", responses=response_schemas.Seat)
    def get(self, request: Request, run_id: str) -> Response:
        seat = self.seat()
        return Response(commit(seat.run, seat.brief))


class KeyView(MemberView):
    act = ""

    @extend_schema(
        parameters=[_IDEMPOTENCY_KEY], request=response_schemas.Key, responses=response_schemas.Accepted
    )
    def post(self, request: Request, run_id: str) -> Response:
        """The first to take a key holds it, until that member releases it."""
        (outcome,) = self.write(self.seat(), self.act, [key_in(request.data)])
        return Response(outcome.as_json(), 200 if outcome.ok else 422)


def key_in(body: object) -> object:
    if not isinstance(body, dict) or body.keys() != {"key"}:
        raise ApiError(422, "invalid", 'Send {"key": "NAME"}, and no other field.')
    return body["key"]


def _since(seat: Seat, query: dict[str, Any]) -> Reading:
    reading = commit(seat.run, seat.read(query["cursor"], query["limit"], PAGE_CHARS))
    if isinstance(reading, CursorError):
        raise reading
    return reading


def _everything(run: Run, mark: Mark, query: dict[str, Any]) -> Reading:
    after = read_cursor(query["cursor"], mark.post_count)
    numbers = range(after + 1, min(mark.post_count, after + query["limit"]) + 1)
    page = page_of_all(run.id, after, how_many_fit(run, numbers, PAGE_CHARS))
    return Reading(page, mark.round or None, bool(mark.closed))

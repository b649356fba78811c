"""Replays, comparisons and cones over HTTP."""

from typing import Any

from django.http import Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from boards.posts import PERSON_PREFIX, post_id, post_number
from runs.access import runs_for
from runs.kit.api.base import ApiView
from runs.kit.api.errors import ApiError
from runs.kit.run_json import run_json, run_line_json
from runs.replay.interventions import Intervention
from runs.replay.lineage import stored_ancestry
from runs.replay.models import replay_of
from runs.replay.planning import plan_replay, start_replay, why_not_replayable
from runs.replay.report import Report


class ReplayRequest(serializers.Serializer[Any]):
    swaps = serializers.DictField(
        child=serializers.DictField(),
        default=dict,
        help_text='New fields by member, as in {"bob": {"persona": "Be brief."}}. Null unsets a field.',
    )
    from_round = serializers.IntegerField(
        default=None, allow_null=True, help_text="Keep the rounds before this one."
    )
    mute = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Members whose posts nobody is handed."
    )
    drop = serializers.CharField(default=None, allow_null=True, help_text="A post to leave out, such as p4.")
    rewrite = serializers.CharField(default=None, allow_null=True, help_text="A post to replace with `text`.")
    text = serializers.CharField(default=None, allow_null=True)
    fresh = serializers.BooleanField(default=False, help_text="Reuse no turn.")
    dry_run = serializers.BooleanField(default=False, help_text="Count the calls, and start nothing.")


class Stretch(serializers.Serializer[Any]):
    cursor = serializers.IntegerField(default=0, min_value=0, help_text="How many to skip.")
    limit = serializers.IntegerField(default=1000, min_value=0, max_value=10_000)


def _page[T](items: list[T], cursor: int, limit: int) -> tuple[list[T], dict[str, int]]:
    end = min(len(items), cursor + limit)
    return items[cursor:end], {"cursor": end, "waiting": len(items) - end}


class StartReplay(ApiView):
    @extend_schema(request=ReplayRequest, responses={200: OpenApiTypes.OBJECT, 201: OpenApiTypes.OBJECT})
    def post(self, request: Request, run_id: str) -> Response:
        """Replay or fork a finished meeting or swarm. It may call only what the operator has defined."""
        source = self.run(Role.RUNNER)
        asked = self.valid(ReplayRequest)
        if problem := why_not_replayable(source):
            raise ApiError(409, "not_replayable", problem)
        fields = {name: asked[name] for name in ("mute", "drop", "rewrite", "text")}
        intervention = Intervention(**fields, by=PERSON_PREFIX + self.user.username)
        plan = plan_replay(
            source,
            asked["swaps"],
            from_round=asked["from_round"],
            fresh=asked["fresh"],
            intervention=intervention,
        )
        if asked["dry_run"]:
            return Response(plan.as_json())
        return Response({**run_json(start_replay(plan, self.user)), "at_most": plan.cost.as_json()}, 201)


class Replays(ApiView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, run_id: str) -> Response:
        """The replays and forks of a run, newest first."""
        page = self.paginate_queryset(runs_for(self.user).filter(replay__source=self.run(), is_sample=False))
        return self.get_paginated_response([run_line_json(run) for run in page or ()])


class SideBySide(ApiView):
    @extend_schema(parameters=[Stretch], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, run_id: str) -> Response:
        """A replay's posts beside its source's, matched by member, round and place in the turn."""
        if (replay := replay_of(self.run())) is None:
            raise ApiError(404, "not_found", "This run is not a replay.")
        report = Report(replay)
        pairs, place = _page(report.comparison.pairs, **self.valid(Stretch, request.query_params))
        shown = [
            {
                "member": pair.place.author,
                "round": pair.place.round or None,
                "verdict": pair.verdict,
                "source": pair.source and pair.source.as_json(),
                "replay": pair.replay and pair.replay.as_json(),
            }
            for pair in pairs
        ]
        return Response({**report.as_json(), "outcome": report.outcome_change, "pairs": shown, **place})


class Graph(ApiView):
    @extend_schema(parameters=[Stretch], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, run_id: str) -> Response:
        """Each post's declared `parents`, and all the `sources` just behind it, as spans of numbers."""
        ancestry = stored_ancestry(self.run().id)
        posts, place = _page(ancestry.posts, **self.valid(Stretch, request.query_params))
        shown = [
            {
                "id": post.id,
                "from": post.author,
                "round": post.round,
                "parents": list(map(post_id, post.parents)),
                "sources": ancestry.sources[post.number - 1],
            }
            for post in posts
        ]
        return Response({"posts": shown, **place})


class Cone(ApiView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, run_id: str, **place: str) -> Response:
        """The authors and the posts that could have shaped a post, whether or not it cites them."""
        ancestry, number = stored_ancestry(self.run().id), post_number(place["post_id"])
        if number is None or not 1 <= number <= len(ancestry.posts):
            raise Http404
        ancestors = list(map(post_id, sorted(ancestry.ancestors(number))))
        return Response(
            {"id": post_id(number), "cone": sorted(ancestry.cone(number)), "ancestors": ancestors}
        )

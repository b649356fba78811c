"""Attribution over HTTP. Once started, one is read, stopped, resumed and exported as an experiment."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from runs.attribution.marks import attributions_of
from runs.attribution.planning import MOST_SAMPLES, propose
from runs.attribution.sampling import start_attribution
from runs.experiments import api_schema
from runs.experiments.access import experiment_for
from runs.experiments.forms import read_budget
from runs.experiments.models import Experiment
from runs.experiments.reports import summary_json
from runs.kit.api.base import ApiView
from runs.models import Run


class AttributionRequest(serializers.Serializer[Any]):
    samples = serializers.IntegerField(default=None, allow_null=True, min_value=1, max_value=MOST_SAMPLES)
    posts = serializers.BooleanField(default=False, help_text="Narrow one run's finding to single posts.")
    filter = serializers.DictField(
        default=dict, help_text='Which of an experiment\'s runs, as in {"show": "unanimous_wrong"}.'
    )
    budget = serializers.CharField(default=None, allow_null=True, help_text="As in 500k or $2.")
    dry_run = serializers.BooleanField(default=False, help_text="Count the calls, and start nothing.")


class Attributions(ApiView):
    def subject(self, role: Role) -> Run | Experiment:
        raise NotImplementedError

    @extend_schema(responses=api_schema.ExperimentSummary(many=True))
    def get(self, request: Request, **ids: str) -> Response:
        """Its attributions, newest first. `GET /experiments/{id}` gives the findings of one."""
        page = self.paginate_queryset(attributions_of(self.subject(Role.VIEWER))) or ()
        return self.get_paginated_response([summary_json(each) for each in page])

    @extend_schema(
        request=AttributionRequest, responses={200: OpenApiTypes.OBJECT, 201: api_schema.ExperimentSummary}
    )
    def post(self, request: Request, **ids: str) -> Response:
        """Measure each member's effect by replays, which may call only what the operator has defined."""
        subject, asked = self.subject(Role.RUNNER), self.valid(AttributionRequest)
        budget = read_budget(asked["budget"])
        proposal = propose(subject, samples=asked["samples"], posts=asked["posts"], filter=asked["filter"])
        if asked["dry_run"]:
            return Response(proposal.as_json())
        return Response(summary_json(start_attribution(proposal, by=self.user, budget=budget)), 201)


class OfRun(Attributions):
    def subject(self, role: Role) -> Run:
        return self.run(role)


class OfExperiment(Attributions):
    def subject(self, role: Role) -> Experiment:
        return experiment_for(self.user, self.kwargs["experiment_id"], role)

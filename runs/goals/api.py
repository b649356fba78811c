from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.reading import records
from runs.goals.status import goal_status
from runs.kit.api.base import ApiView
from runs.kit.api.errors import ApiError
from runs.models import Run
from runs.modes.goal.audit import policy_violations


class GoalMemberSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    state = serializers.ChoiceField(["not started", "awake", "asleep", "dropped", "ended"])
    confirmed = serializers.BooleanField()


class GoalStatusSerializer(serializers.Serializer[Any]):
    initiation_policy = serializers.CharField()
    termination_policy = serializers.CharField()
    routing = serializers.CharField()
    harness_mode = serializers.CharField(allow_null=True)
    policy_seed = serializers.IntegerField(allow_null=True)
    starter = serializers.CharField(allow_null=True)
    members = GoalMemberSerializer(many=True)
    completion_required = serializers.IntegerField()
    completion_confirmed = serializers.IntegerField()
    completion_reset_count = serializers.IntegerField()
    verifier = serializers.CharField(allow_null=True)
    checks = serializers.ListField(child=serializers.DictField(), help_text="The rows of checks.ndjson.")
    tokens = serializers.IntegerField()
    budget = serializers.IntegerField(allow_null=True)
    cost = serializers.FloatField(allow_null=True)
    budget_dollars = serializers.FloatField(allow_null=True)
    overshoot = serializers.IntegerField(allow_null=True)


class PolicyAuditSerializer(serializers.Serializer[Any]):
    ok = serializers.BooleanField()
    violations = serializers.ListField(child=serializers.CharField())


class GoalView(ApiView):
    def goal_run(self) -> Run:
        run = self.run()
        if not run.declared.has_policies:
            raise ApiError(404, "not_found", f"Only goal runs have this. This run's mode is {run.mode}.")
        return run


class GoalStatus(GoalView):
    @extend_schema(summary="Where a goal run stands", responses=GoalStatusSerializer)
    def get(self, request: Request, run_id: str) -> Response:
        """Its starter, who is awake, the claims that stand, its checks and its budget."""
        return Response(goal_status(self.goal_run()))


class PolicyAudit(GoalView):
    @extend_schema(summary="Audit a goal run's policy", responses=PolicyAuditSerializer)
    def get(self, request: Request, run_id: str) -> Response:
        """Whether anybody started, or anything closed, before the policy allowed."""
        violations = policy_violations(records(self.goal_run().id))
        return Response({"ok": not violations, "violations": violations})

"""Finds what is sure to stop a member in this process, before a run is stored."""

from runs.members.build import Unusable, build_member
from runs.members.confining import check_confinable
from runs.spec.errors import Problem, SpecError
from runs.spec.run import RunSpec


def check_ready(spec: RunSpec, source: str | None = None) -> None:
    """Raise SpecError for a model with no address, key or client library, or a command with no sandbox.

    It calls no server.
    """
    check_confinable(spec, source)
    models = {
        f"members[{index}]": seat for index, seat in enumerate(spec.members) if seat.declared.calls_model
    }
    first_with: dict[str, str] = {}
    for field, choice in (*models.items(), ("judge", spec.judge)):
        if choice and isinstance(member := build_member(choice, spec), Unusable):
            first_with.setdefault(member.problem, field)
    if first_with:
        raise SpecError([Problem(field, problem) for problem, field in first_with.items()], source)

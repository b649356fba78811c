"""Turns a member's spec into something that can take turns."""

from dataclasses import dataclass

from django.utils.module_loading import import_string

from runs.members.base import Context, Member, Reply, SetupError, Turn
from runs.spec.errors import SpecError
from runs.spec.members import MemberSpec, ModelChoice, ModelSpec
from runs.spec.run import RunSpec


def build_member(
    spec: MemberSpec | ModelChoice, run: RunSpec | None = None, *, trusted: bool = True
) -> Member:
    """The operator's names are resolved here, so the record holds the name and never what it stands for."""
    # A judge is a model with no seat.
    kind = spec.declared if isinstance(spec, MemberSpec) else ModelSpec.declared
    if kind.builder is None:
        return Unusable("A member that joins by itself does not take turns in this kind of run.")
    try:
        member: Member = import_string(kind.builder)(spec, Context(run, trusted))
    except (SetupError, SpecError) as error:
        return Unusable(str(error))
    return member


@dataclass(frozen=True)
class Unusable:
    """Fails only when called, so a replay that reuses every turn needs no key and no server."""

    problem: str

    async def reply(self, turn: Turn) -> Reply:
        raise SetupError(self.problem)

"""Turns a member's spec into something that can take turns."""

from dataclasses import dataclass

from runs.members.base import Member, Reply, SetupError, Turn
from runs.members.command import CommandMember
from runs.members.python import PythonMember
from runs.members.quoter import QuoterMember
from runs.members.script import ScriptMember
from runs.members.simulated import SimulatedMember
from runs.spec.members import (
    CommandSpec,
    MemberSpec,
    ModelChoice,
    ModelSpec,
    PythonSpec,
    QuoterSpec,
    ScriptSpec,
    SimulatedSpec,
)
from runs.spec.run import DEFAULT_CLAIM, RunSpec, SpecError
from runs.spec.server_config import load_operator


def build_member(
    spec: MemberSpec | ModelChoice, run: RunSpec | None = None, *, trusted: bool = True
) -> Member:
    """The operator's names are resolved here, so the record holds the name and never what it stands for."""
    folder = run.folder if run else None
    try:
        match spec:
            case ScriptSpec():
                return ScriptMember(spec.replies)
            case SimulatedSpec():
                return SimulatedMember(spec, (run.conditions.said if run else None) or DEFAULT_CLAIM)
            case ModelChoice():
                from runs.members.model import ModelMember

                tools = isinstance(spec, ModelSpec) and spec.tools
                return ModelMember(load_operator().model_for(spec), tools=tools)
            case CommandSpec():
                return CommandMember(load_operator().command_for(spec, trusted=trusted), folder)
            case QuoterSpec():
                return QuoterMember(spec.tag)
            case PythonSpec():
                return PythonMember(spec.callable, folder)
    except (SetupError, SpecError) as error:
        return Unusable(str(error))
    return Unusable(f"A member of kind {spec.kind!r} does not take turns in this kind of run.")


@dataclass(frozen=True)
class Unusable:
    """Fails only when called, so a replay that reuses every turn needs no key and no server."""

    problem: str

    async def reply(self, turn: Turn) -> Reply:
        raise SetupError(self.problem)

"""The model servers that a scheduler's work calls, and how much each of them can take."""

from collections.abc import Callable, Iterable

from runs.engine.work import Needs
from runs.members.base import SetupError
from runs.members.ceilings import NO_CEILING, Ceiling
from runs.members.gates import paces, server_of
from runs.members.levels import FIRST_LEVEL
from runs.models import Run
from runs.spec.errors import SpecError
from runs.spec.members import ModelChoice
from runs.spec.run import RunSpec
from runs.spec.server_config import Operator, load_operator


def models_of(spec: RunSpec) -> list[ModelChoice]:
    return [choice for choice in (*spec.members, spec.judge) if isinstance(choice, ModelChoice)]


def servers_of(spec: RunSpec, operator: Operator) -> list[str]:
    return sorted({_server(operator.model_for(choice)) for choice in models_of(spec)})


def needs_of(spec: RunSpec, operator: Operator) -> Needs:
    return Needs(
        servers=tuple(servers_of(spec, operator)),
        calls=sum(member.declared.calls_model for member in spec.members),
        runs_programs=bool(spec.has_program_members or spec.conditions.check),
        ceilings=_ceilings(map(operator.model_for, models_of(spec))),
    )


def needs_of_model(model: ModelChoice) -> Needs:
    """For work that makes one call at a time, to a model whose operator's name has been resolved."""
    return Needs(servers=(_server(model),), calls=1, ceilings=_ceilings([model]))


def _ceilings(models: Iterable[ModelChoice]) -> tuple[tuple[str, int | None], ...]:
    capped = (model for model in models if Ceiling.of(model) != NO_CEILING)
    return tuple({(_server(model), model.max_connections) for model in capped})


def needs_of_run(run: Run) -> Needs:
    try:
        return needs_of(run.spec, load_operator())
    except (SpecError, ValueError):
        # Its driver will meet the same problem, and close the run with it.
        return Needs()


def _server(model: ModelChoice) -> str:
    try:
        return server_of(model)
    except SetupError:
        # It has no address, as its first call will say.
        return model.model


def limits_now() -> Callable[[str], int]:
    """Returns a function that says how many calls each server takes at once."""
    known = paces()
    return lambda server: max(1, known[server].limit) if server in known else FIRST_LEVEL

"""The model servers that a scheduler's work calls, and how much each of them can take."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from runs.engine.work import Needs, Work
from runs.models import Run
from runs.spec.errors import SpecError
from runs.spec.members import ModelChoice
from runs.spec.run import RunSpec
from runs.spec.server_config import Operator, load_operator

FIRST_LIMIT = 16


def models_of(spec: RunSpec) -> list[ModelChoice]:
    return [choice for choice in (*spec.members, spec.judge) if isinstance(choice, ModelChoice)]


def servers_of(spec: RunSpec, operator: Operator) -> list[str]:
    """The servers that a run calls: a host and port, or a provider's name."""
    choices = map(operator.model_for, models_of(spec))
    return sorted(
        {urlsplit(c.base_url).netloc.lower() if c.base_url else c.model.partition(":")[0] for c in choices}
    )


def needs_of(spec: RunSpec, operator: Operator) -> Needs:
    return Needs(
        servers=tuple(servers_of(spec, operator)),
        calls=sum(member.declared.calls_model for member in spec.members),
        runs_programs=bool(spec.has_program_members or spec.conditions.check),
    )


def needs_of_run(run: Run) -> Needs:
    try:
        return needs_of(run.spec, load_operator())
    except (SpecError, ValueError):
        # Its driver will meet the same problem, and close the run with it.
        return Needs()


class Servers:
    def limit_of(self, server: str) -> int:
        return FIRST_LIMIT

    def share_out(self, works: Iterable[Work]) -> None:
        pass

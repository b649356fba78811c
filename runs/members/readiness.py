"""Finds what is sure to stop a member in this process, before a run is stored."""

from runs.members.base import Context, SetupError, UnusableSetting
from runs.members.build import Unusable, build_member
from runs.members.confining import check_confinable
from runs.spec.errors import Problem, SpecError
from runs.spec.members import ModelChoice
from runs.spec.run import RunSpec


def check_ready(spec: RunSpec, source: str | None = None) -> None:
    """Raise SpecError for a model with no address, key or client library, or a command with no sandbox.

    It calls no server.
    """
    check_confinable(spec, source)
    built = ((field, build_member(choice, spec)) for field, choice in _models_in(spec))
    _refuse([(field, member.problem) for field, member in built if isinstance(member, Unusable)], source)


def check_settings(spec: RunSpec) -> None:
    """Raise SpecError for a model's setting that would have no effect. It needs no key: a worker has that."""
    problems = []
    for field, choice in _models_in(spec):
        # Only here, as the connections are slow to load.
        from runs.members.model import build

        try:
            build(choice, Context(spec, trusted=False, will_call=False))
        except UnusableSetting as error:
            problems.append((field, str(error)))
        except SetupError:
            continue
    _refuse(problems)


def _models_in(spec: RunSpec) -> list[tuple[str, ModelChoice]]:
    tables = [
        *((f"members[{index}]", seat) for index, seat in enumerate(spec.members)),
        ("judge", spec.judge),
    ]
    return [(field, table) for field, table in tables if isinstance(table, ModelChoice)]


def _refuse(problems: list[tuple[str, str]], source: str | None = None) -> None:
    """Gives each problem once, at the first field that has it."""
    first_with: dict[str, str] = {}
    for field, problem in problems:
        first_with.setdefault(problem, field)
    if first_with:
        raise SpecError([Problem(field, problem) for problem, field in first_with.items()], source)

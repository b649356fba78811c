"""What a spec may ask of this machine."""

from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from runs.spec.errors import Problem, SpecError
from runs.spec.members import CommandSpec, ModelChoice, ModelSpec, PythonSpec
from runs.spec.run import RunSpec
from runs.spec.server_config import Ceilings, Operator, load_operator, undefined_name

COMMAND_LINE_ONLY = "can only be given in a spec that is run from the command line"


def check_trust(spec: RunSpec, trusted: bool, source: str | None = None) -> None:
    """Raise SpecError unless the spec may run here. Only a spec from the command line is `trusted`."""
    if problems := trust_problems(spec, trusted, load_operator()):
        raise SpecError(problems, source)


def trust_problems(spec: RunSpec, trusted: bool, operator: Operator) -> list[Problem]:
    problems = list(_over_ceilings(spec, operator.ceilings))
    problems += _exposed_data_folder(spec) if trusted else _beyond_trust(spec, operator)
    return problems


def _over_ceilings(spec: RunSpec, ceilings: Ceilings) -> Iterator[Problem]:
    asked = [
        ("limits.max_posts", spec.caps.max_posts, ceilings.max_posts),
        ("limits.max_post_chars", spec.caps.max_post_chars, ceilings.max_post_chars),
        ("limits.max_refusals", spec.limits.max_refusals or 0, ceilings.max_posts),
        ("members", len(spec.members), ceilings.max_members),
    ]
    for field, number, ceiling in asked:
        if number > ceiling:
            yield Problem(field, f"{number:,} is above this server's ceiling; use at most {ceiling:,}")


def _exposed_data_folder(spec: RunSpec) -> Iterator[Problem]:
    data = Path(settings.DATA_DIR).resolve()
    if spec.workspace:
        workspace = Path(spec.workspace).resolve()
        if workspace.is_relative_to(data) or data.is_relative_to(workspace):
            yield Problem("workspace", f"overlaps the data folder, {data}; choose a folder apart from it")
    elif spec.folder and Path(spec.folder).resolve().is_relative_to(data):
        yield Problem("folder", f"programs would run in the data folder, {data}; move the spec out of it")


def _beyond_trust(spec: RunSpec, operator: Operator) -> Iterator[Problem]:
    for field in ("folder", "workspace"):
        if getattr(spec, field):
            yield Problem(field, f"a path {COMMAND_LINE_ONLY}; leave it out")
    if spec.conditions.check:
        yield from undefined_name("until", "check", spec.conditions.check, operator.checks)
    if spec.judge:
        yield from _own_endpoint("judge", spec.judge, operator)
    for index, member in enumerate(spec.members):
        field = f"members[{index}]"
        match member:
            case ModelSpec():
                yield from _own_endpoint(field, member, operator)
            case CommandSpec():
                yield from undefined_name(f"{field}.command", "command", member.command, operator.commands)
                if member.pass_env:
                    yield Problem(f"{field}.pass_env", f"{COMMAND_LINE_ONLY}; leave it out")
            case PythonSpec():
                yield Problem(f"{field}.callable", f"a Python callable {COMMAND_LINE_ONLY}")


def _own_endpoint(field: str, choice: ModelChoice, operator: Operator) -> Iterator[Problem]:
    yield from undefined_name(f"{field}.model", "model", choice.model, operator.models)
    for setting in ("base_url", "api_key_env"):
        if getattr(choice, setting):
            yield Problem(f"{field}.{setting}", f"{COMMAND_LINE_ONLY}; leave it out")
    most = operator.models[choice.model].max_tokens if choice.model in operator.models else None
    if most and (choice.max_tokens or 0) > most:
        yield Problem(f"{field}.max_tokens", f"the operator allows this model at most {most:,}")

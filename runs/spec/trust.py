"""What a spec may ask of this machine."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from pydantic import BaseModel

from boards.rules import Caps
from runs.spec.errors import Problem, SpecError
from runs.spec.extra_body import WEB_KEYS
from runs.spec.members import (
    MODEL_WEB_FIELDS,
    MemberSpec,
    ModelChoice,
)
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


def caps_within(spec: RunSpec, ceilings: Ceilings) -> Caps:
    """Returns the caps of the run's board. A default is lowered to the ceiling, if the run still fits."""
    caps, mode = spec.caps, spec.declared
    turns = len(spec.members) * spec.rounds if mode.has_rounds else 0
    if spec.limits.max_posts is None and turns + mode.lockstep <= ceilings.max_posts:
        caps = replace(caps, max_posts=min(caps.max_posts, ceilings.max_posts))
    if spec.limits.max_post_chars is None and not (
        mode.lockstep and len(spec.goal) > ceilings.max_post_chars
    ):
        caps = replace(caps, max_post_chars=min(caps.max_post_chars, ceilings.max_post_chars))
    return caps


def _over_ceilings(spec: RunSpec, ceilings: Ceilings) -> Iterator[Problem]:
    caps = caps_within(spec, ceilings)
    asked = [
        ("limits.max_posts", caps.max_posts, ceilings.max_posts),
        ("limits.max_post_chars", caps.max_post_chars, ceilings.max_post_chars),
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
    for field in ("folder", "workspace", "hidden"):
        if getattr(spec, field):
            yield Problem(field, f"a path {COMMAND_LINE_ONLY}; leave it out")
    if spec.check:
        yield from _undeclared_fields("check", spec.check, ())
    if spec.conditions.check:
        yield from undefined_name("until", "check", spec.conditions.check, operator.checks)
    if spec.judge:
        yield from model_beyond_trust("judge", spec.judge, operator, "criteria")
    for index, member in enumerate(spec.members):
        yield from _member_beyond_trust(f"members[{index}]", member, operator)


def model_beyond_trust(field: str, choice: ModelChoice, operator: Operator, *own: str) -> Iterator[Problem]:
    """Checks a model that has no seat. `own` names the further fields that the web may set in it."""
    yield from _undeclared_fields(field, choice, (*MODEL_WEB_FIELDS, *own))
    yield from undefined_name(f"{field}.model", "model", choice.model, operator.models)
    yield from _over_allowance(field, choice, operator)


def _member_beyond_trust(field: str, member: MemberSpec, operator: Operator) -> Iterator[Problem]:
    kind = member.declared
    if kind.web_fields is None:
        own_fields = (name for name in type(member).model_fields if name not in MemberSpec.model_fields)
        yield Problem(f"{field}.{next(own_fields, 'kind')}", f"a {member.kind} member {COMMAND_LINE_ONLY}")
        return
    if noun := kind.named_by_operator:
        defined = getattr(operator, f"{noun}s")
        yield from undefined_name(f"{field}.{noun}", noun, getattr(member, noun), defined)
    yield from _undeclared_fields(field, member, (*MemberSpec.model_fields, *kind.web_fields))
    if isinstance(member, ModelChoice):
        yield from _over_allowance(field, member, operator)


def _undeclared_fields(field: str, table: BaseModel, allowed: Collection[str]) -> Iterator[Problem]:
    """Refuses what is set and not listed, so that a new field is closed to the web until it is declared."""
    for name in table.model_dump(exclude_defaults=True):
        if name not in allowed:
            yield Problem(f"{field}.{name}", f"{COMMAND_LINE_ONLY}; leave it out")


def _over_allowance(field: str, choice: ModelChoice, operator: Operator) -> Iterator[Problem]:
    most = operator.models[choice.model].max_tokens if choice.model in operator.models else None
    if most and (choice.max_tokens or 0) > most:
        yield Problem(f"{field}.max_tokens", f"the operator allows this model at most {most:,}")
    for name in choice.extra_body or ():
        if name not in WEB_KEYS:
            allowed = f"from the web, use only {', '.join(WEB_KEYS)}"
            yield Problem(f"{field}.extra_body", f"{name!r:.60} {COMMAND_LINE_ONLY}; {allowed}")

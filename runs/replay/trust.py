"""What a replay may call when it is started from the web or the API, whoever started its source."""

import json
from collections.abc import Iterable

from runs.replay.terms import MemberTable
from runs.spec.errors import Problem, SpecError
from runs.spec.members import SERVER_FIELDS, MemberSpec, ModelChoice, kind_of
from runs.spec.run import RunSpec
from runs.spec.server_config import FILE_NAME, Operator
from runs.spec.trust import check_trust


def untrusted_in(spec: RunSpec, member: MemberSpec) -> list[Problem]:
    """Named by member and field, as swaps are."""
    try:
        check_trust(spec.model_copy(update={"members": [member]}), trusted=False)
    except SpecError as error:
        return [
            Problem(each.field.replace("members[0]", member.name), each.message) for each in error.problems
        ]
    return []


def adopted(seat: MemberTable, operator: Operator) -> MemberTable:
    """The seat under the operator's name for the same model on the same server, if there is one."""
    if kind_of(seat).calls_model and (seat["model"] not in operator.models or "base_url" in seat):
        for name, defined in operator.models.items():
            if defined.model == seat["model"] and _server(defined.base_url) == _server(seat.get("base_url")):
                return {field: value for field, value in seat.items() if field not in SERVER_FIELDS} | {
                    "model": name
                }
    return seat


def resolved(seat: MemberTable, operator: Operator) -> MemberTable:
    """The seat with the sampling settings that the operator's definition adds to its own."""
    defined: ModelChoice | None = operator.models.get(seat.get("model", ""))
    return {**defined.sampling(), **seat} if defined and "base_url" not in seat else seat


def _server(url: str | None) -> str:
    return (url or "").rstrip("/")


def needs_command_line(seat: MemberTable, problems: Iterable[Problem]) -> Problem:
    """Says what to do about a member that the source brought and that this replay would have to call."""
    name, kind = seat["name"], kind_of(seat)
    elsewhere = "run this replay from the command line"
    if not kind.calls_model:
        noun = kind.named_by_operator
        what = f"the operator has not defined this {noun}" if noun else f"this is a {seat['kind']} member"
        return Problem(name, f"{what}; swap it for one of the operator's models, or {elsewhere}")
    if all(problem.field.endswith(".max_tokens") for problem in problems):
        return Problem(name, f"max_tokens is above what the operator allows this model; {elsewhere}")
    settings = ", ".join(
        f"{key} = {json.dumps(seat[key])}" for key in ("model", *SERVER_FIELDS) if key in seat
    )
    fix = f"ask them to add a [models.NAME] table with {settings} to {FILE_NAME}, or {elsewhere}"
    return Problem(name, f"the operator has not defined this model; {fix}")

"""Reads what a person wants swapped, and applies it to a member."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from boards.text import listed, quoted, storable_json
from runs.members.endpoints import split_name
from runs.replay.terms import MemberTable
from runs.spec.errors import Problem, SpecError, problems_in, suggest
from runs.spec.members import SERVER_FIELDS, SPEC_OF_KIND, MemberSpec
from runs.spec.task_values import with_own_task

type Changes = Mapping[str, Mapping[str, Any]]
"""For each member to swap, its new fields. None unsets a field."""

_PROMPT = "prompts."
_TYPED_AS_JSON = (
    "replies",
    "arguments",
    "reads",
    "muted",
    "prompts",
    "pass_env",
    "readable",
    "writable",
    "sandbox",
    "network",
    "extra_body",
    "price",
)


def read_swaps(typed: Iterable[str], roster: Sequence[str]) -> Changes:
    """From `NAME.FIELD=VALUE`, where a name may itself hold dots and equals signs."""
    changes: dict[str, dict[str, Any]] = {}
    for swap in typed:
        known = max((name for name in roster if swap.startswith(f"{name}.")), key=len, default="")
        target, equals, value = swap[len(known) :].partition("=")
        name, _, field = (known + target).strip().rpartition(".")
        if name == f"{known}.prompts":
            name, field = known, _PROMPT + field
        if not (name and field and equals):
            example = f"{roster[0] if roster else 'ann'}.persona='Be brief.'"
            raise _refused("swap", f"{quoted(swap)} is not NAME.FIELD=VALUE; write it as in {example}")
        if field in changes.setdefault(name, {}):
            raise _refused(f"{name}.{field}", "is swapped twice; keep one")
        changes[name][field] = _value(f"{name}.{field}", value.strip())
    return changes


def _value(target: str, typed: str) -> Any:
    lists_rounds = target.endswith(".speaks") and typed.startswith("[")
    if not typed or not (lists_rounds or target.endswith(_TYPED_AS_JSON)):
        return typed or None
    try:
        return json.loads(typed)
    except (ValueError, RecursionError):
        raise _refused(target, 'must be JSON, as in ["VOTE: Go", "VOTE: Rust"]') from None


def check_names(changes: Changes, roster: Sequence[str]) -> None:
    for name in changes:
        if name not in roster:
            raise _refused("swap", f"this run has no member {quoted(name)}; it has {listed(tuple(roster))}")


def with_task_values(changes: Changes, spec: Mapping[str, Any]) -> tuple[Changes, dict[str, Any]]:
    """Fills in `{task.COLUMN}` in the new texts. Also returns the run's own fields that this changes."""
    own_fields = {field: spec[field] for field in ("edition", "task", "vote") if field in spec}
    filled_changes = {}
    for name, fields in changes.items():
        texts = {
            field: fields[field] for field in ("persona", "replies") if _is_text(field, fields.get(field))
        }
        prompts = {
            key: value for key, value in (_prompts({}, fields) or {}).items() if isinstance(value, str)
        }
        try:
            own_fields = with_own_task({**own_fields, "members": [{**texts, "prompts": prompts}]})
        except SpecError as error:
            problems = (
                Problem(each.field.replace("members[0]", name), each.message) for each in error.problems
            )
            raise SpecError(problems) from None
        filled = own_fields.pop("members")[0]
        filled_changes[name] = {**fields, **{field: filled[field] for field in texts}}
    return filled_changes, own_fields


def _is_text(field: str, value: object) -> bool:
    """Anything else is left for the member's table to refuse."""
    texts = value if field == "replies" else [value]
    return isinstance(texts, list) and all(isinstance(text, str) for text in texts)


def _prompts(seat: MemberTable, fields: Mapping[str, Any]) -> dict[str, Any] | None:
    """Returns the member's templates after a swap, which may name the whole table or one of them."""
    table = fields.get("prompts", seat.get("prompts")) or {}
    if not isinstance(table, dict):
        raise _refused("prompts", 'must be a table, as in {"system": "Be brief."}')
    single = {
        field.removeprefix(_PROMPT): value for field, value in fields.items() if field.startswith(_PROMPT)
    }
    return {name: template for name, template in (table | single).items() if template is not None} or None


def swapped_seat(
    seat: MemberTable, fields: Mapping[str, Any], operator_models: Collection[str]
) -> MemberTable:
    name = seat["name"]
    kind = fields.get("kind") or ("model" if fields.get("model") else seat["kind"])
    if "name" in fields:
        raise _refused(f"{name}.name", "cannot be swapped, as the name is what matches the two runs")
    if not isinstance(kind, str) or kind not in SPEC_OF_KIND:
        raise _refused(f"{name}.kind", f"{quoted(kind)} is not known; {suggest(kind, SPEC_OF_KIND)}")
    if SPEC_OF_KIND[kind].declared.external:
        fix = f"to replace it, set {name}.model or {name}.kind"
        raise _refused(
            name, f"an external member is replayed from the record, so nothing would change; {fix}"
        )
    table = SPEC_OF_KIND[kind]
    kept = {field: value for field, value in seat.items() if field in table.model_fields}
    if kind != seat["kind"]:
        kept = {field: value for field, value in seat.items() if field in MemberSpec.model_fields}
    elif _has_own_address(fields.get("model", seat.get("model")), seat.get("model"), operator_models):
        kept |= dict.fromkeys(SERVER_FIELDS)
    elif fields.get("base_url", seat.get("base_url")) != seat.get("base_url"):
        # One server's key is never sent to another.
        kept.pop("api_key_env", None)
    if any(fields.get(field, seat.get(field)) != seat.get(field) for field in ("model", "base_url")):
        kept.pop("price", None)
    merged = {**kept, **fields, "kind": kind, "prompts": _prompts(seat, fields)}
    given = {
        field: value for field, value in merged.items() if value is not None and not field.startswith(_PROMPT)
    }
    try:
        return table.model_validate(storable_json(given)).model_dump(mode="json", exclude_none=True)
    except ValidationError as error:
        problems = problems_in(error, table)
        raise SpecError(Problem(f"{name}.{each.field}", each.message) for each in problems) from None


def _has_own_address(model: object, old: object, operator_models: Collection[str]) -> bool:
    """Then the old model's server and key must not go with it."""
    if not isinstance(model, str) or model == old:
        return False
    provider, old_provider = split_name(model)[0], split_name(str(old))[0]
    is_other_company = provider is not None and provider.company != (old_provider and old_provider.company)
    return model in operator_models or is_other_company


def _refused(field: str, message: str) -> SpecError:
    return SpecError([Problem(field, message)])

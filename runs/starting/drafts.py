"""What the New run form starts out with: a blank run, or a copy of an earlier one."""

from collections.abc import Iterator
from typing import Any

from boards.masking import is_masked
from boards.posts import WITHHELD
from boards.reading import posts_numbered
from runs.models import Run
from runs.replay.withheld import scripts_withheld, withheld_fields
from runs.spec.run import Problem, RunSpec
from runs.spec.server_config import Operator
from runs.spec.trust import trust_problems
from runs.starting.design_fields import design_values
from runs.starting.member_form import offered_kinds
from runs.starting.run_form import CONDITIONS


def blank(operator: Operator) -> dict[str, Any]:
    kind = (
        {"kind": "model", "model": next(iter(operator.models))} if operator.models else {"kind": "simulated"}
    )
    return {"mode": "swarm", "members": [{"name": name, **kind} for name in ("ann", "bob", "cy")]}


def copy_of(run: Run, operator: Operator) -> tuple[dict[str, Any], list[Problem]]:
    """The form's values, and what could not be copied."""
    values = {**_values(run.spec), "project": run.project.slug}
    return values, [*trust_problems(run.spec, trusted=False, operator=operator), *_drop_withheld(run, values)]


def _drop_withheld(run: Run, values: dict[str, Any]) -> Iterator[Problem]:
    """A script's replies and a meeting's goal are in the spec too, and would be posted again."""
    hidden = scripts_withheld(run.id)
    for index, member in enumerate(values["members"]):
        if hidden and member.pop("replies", None):
            yield Problem(f"members[{index}].replies", "the run's scripts are withheld")
    if run.declared.lockstep and any(seed.withheld for seed in posts_numbered(run.id, [1])):
        values["goal"] = WITHHELD
    if is_masked(values.get("goal")):
        del values["goal"]
        yield Problem("goal", "it is withheld")
    others = (field for field in withheld_fields(run.spec_data) if field != "goal")
    yield from (Problem(field, "it is withheld, so write it again") for field in others)


def _values(spec: RunSpec) -> dict[str, Any]:
    values = spec.model_dump(mode="json", exclude_defaults=True)
    # The form's field of this name is the check itself, and not what it may reach.
    values.pop("check", None)
    for table in ("vote", "limits", "judge"):
        values |= {f"{table}__{name}": value for name, value in values.pop(table, {}).items()}
    for condition in spec.until or ():
        name, *argument = condition.split(maxsplit=1)
        if name.lower() in CONDITIONS:
            values[name.lower()] = argument[0]
    members = [
        {
            **member.model_dump(mode="json", exclude_defaults=True),
            **design_values(member),
            "kind": member.kind,
        }
        for member in spec.members
    ]
    return {
        **values,
        **design_values(spec),
        "mode": spec.mode,
        "alone": not spec.peers,
        "ask_votes": spec.vote is not None,
        "agreed": spec.conditions.agreed and (bool(spec.protocol) or not spec.declared.asks_for_votes),
        "every_round": spec.declared.asks_for_votes and not spec.conditions.agreed,
        "members": [
            member if member["kind"] in offered_kinds() else {**member, "kind": "external"}
            for member in members
        ],
    }

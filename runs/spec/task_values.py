"""Puts a task's values into a spec, wherever a goal, a persona or a script says `{task.COLUMN}`."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from runs.spec.errors import Problem, SpecError, suggest
from runs.spec.shorthand import MOST_CHARS
from runs.spec.templates import TASK_PREFIX, columns_in, fill

GOLD = "gold"


def with_own_task(spec: Mapping[str, Any]) -> dict[str, Any]:
    """Fills in a single run from its `[task]` table. There, `{task.gold}` may also be `vote.gold`."""
    gold = spec.get("vote", {}).get("gold")
    holding_gold = [column for column, value in spec.get("task", {}).items() if value == gold]
    return with_task(spec, {GOLD: gold} if gold else {}, gold_columns=holding_gold)


def with_task(
    spec: Mapping[str, Any],
    row: Mapping[str, str],
    *,
    goal: str | None = None,
    gold_columns: Collection[str] = (),
) -> dict[str, Any]:
    """Returns the spec with the values filled in. Raises `SpecError` for a column that does not exist.

    The spec's own `[task]` table goes on top of the `row`, and `goal` is for an experiment's `{goal}`.
    Prompts are filled as each is sent, so the values that they need are kept in the table.
    """
    # In 0.1.0 these braces were plain text.
    uses = list(_uses(spec)) if spec.get("edition", 1) > 1 else []
    values = {**row, **spec.get("task", {})}
    _check(uses, values)
    used = {column: values[column] for _, column in uses}
    variables = {f"{TASK_PREFIX}{column}": value for column, value in used.items()}
    filled = dict(spec)
    if "goal" in spec:
        filled["goal"] = fill(spec["goal"], {**variables, "goal": goal}.get).text
    if used:
        filled["members"] = [_filled_member(member, variables) for member in spec.get("members", ())]
        filled["task"] = {**spec.get("task", {}), **used}
    if used.keys() & {GOLD, *gold_columns}:
        filled["uses_gold"] = True
    return filled


def _filled_member(member: Mapping[str, Any], variables: Mapping[str, str]) -> dict[str, Any]:
    filled = dict(member)
    if "persona" in member:
        filled["persona"] = fill(member["persona"], variables.get).text
    if "replies" in member:
        filled["replies"] = [fill(reply, variables.get).text for reply in member["replies"]]
    return filled


def _uses(spec: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yields the field and the column of each `{task.COLUMN}`."""
    texts = [("goal", spec.get("goal", "")), *_prompts_in(spec, "")]
    for index, member in enumerate(spec.get("members", ())):
        place = f"members[{index}]."
        texts += [(f"{place}persona", member.get("persona", "")), *_prompts_in(member, place)]
        texts += [(f"{place}replies", reply) for reply in member.get("replies", ())]
    return ((field, column) for field, text in texts for column in columns_in(text))


def _prompts_in(table: Mapping[str, Any], place: str) -> list[tuple[str, str]]:
    return [(f"{place}prompts.{name}", template) for name, template in table.get("prompts", {}).items()]


def _check(uses: list[tuple[str, str]], values: Mapping[str, str]) -> None:
    def problem(field: str, column: str) -> Problem:
        fix = suggest(column, values) if values else "give it in a [task] table, or in the file of tasks"
        return Problem(field, f"the task has no column {column!r:.60}; {fix}")

    if missing := dict.fromkeys(use for use in uses if use[1] not in values):
        raise SpecError(problem(*use) for use in list(missing)[:100])
    if sum(len(values[column]) for _, column in uses) > MOST_CHARS:
        raise SpecError([Problem("task", f"its values would add over {MOST_CHARS:,} characters; use fewer")])

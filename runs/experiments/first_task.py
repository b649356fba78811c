"""The first task of a design as a member will see it, so that a dry run shows how the tasks were read."""

from collections.abc import Iterator
from typing import Any

from runs.engine.first_prompts import first_prompts
from runs.engine.prompts import brief
from runs.experiments.design import Design, Place
from runs.experiments.task_files import unseen_columns


def first_task(design: Design) -> dict[str, Any]:
    spec = design.run_spec(Place(task=0, arm=0, repeat=1))
    prompt = next(iter(first_prompts(spec)), None)
    vote = spec.vote
    gold = vote.gold if vote else design.tasks[0].get("gold")
    also_called = dict(zip(vote.options or (), vote.aliases or (), strict=False)) if vote else {}
    return {
        "id": design.tasks[0]["id"],
        "arm": design.arms[0].name,
        "member": prompt.member if prompt else None,
        "system": prompt.system if prompt else "",
        "prompt": prompt.request if prompt else brief(spec),
        "gold": gold,
        "gold_alias": also_called.get(gold or ""),
    }


def warnings_on_tasks(design: Design) -> Iterator[str]:
    if note := (design.tasks_file or {}).get("note"):
        yield note
    for name in unseen_columns(design.tasks[0], repr([arm.run for arm in design.arms])):
        fix = f'set goal = "{{task.{name}}} {{goal}}" in [run]'
        yield f"Members never see the column {name!r}. To show it, {fix}."

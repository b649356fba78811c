"""A design's fields in an experiment: as factors, with each task's values, and within the dry run's bound."""

from itertools import count

import pytest

from boards.reading import all_posts
from runs.experiments.audit import audit
from runs.experiments.design import Place
from runs.experiments.freezing import freeze
from runs.experiments.pages.starters import starters
from runs.experiments.preview import preview
from runs.models import Run
from runs.spec.errors import SpecError
from runs.spec.protocols import protocols
from tests.support.experiments import experiment_spec, finished_experiment, simulated
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.django_db(transaction=True)

TASKS = [
    {"id": "a", "goal": "Is {task.fact} a variable?", "gold": "No", "fact": "it rains", "unused": "x"},
    {"id": "b", "goal": "Is it wet?", "gold": "Yes", "fact": "{goal}", "unused": "y"},
]


def test_each_tasks_values_reach_its_members_and_the_dry_run_is_a_bound(tmp_path):
    with ModelServer(lambda call: "I cannot say.") as server:
        member = server.member("m", count=2, persona="You know that {task.fact}.")
        run = {
            "members": [member],
            "rounds": 1,
            "prompts": {"system": "{persona}", "first": "{task.id}: {goal}"},
        }
        fields = {"tasks": TASKS, "run": run, "factors": {"order": ["together", "in-turn"]}}
        experiment = finished_experiment(folder=tmp_path, **fields)
    assert {tuple(each["content"] for each in call.messages[:2]) for call in server.calls} == {
        ("You know that it rains.", "a: Is {task.fact} a variable?"),
        ("You know that {goal}.", "b: Is it wet?"),
    }
    bound = preview(freeze(experiment_spec(**fields), tmp_path), trusted=True)["model_calls"]
    assert len(server.calls) <= bound == 16
    assert audit(experiment).ok


def test_a_column_that_one_task_lacks_is_refused_before_anything_runs():
    tasks = [{"goal": "A longer goal", "fact": "x"}, {"goal": "Short"}]
    with pytest.raises(SpecError, match="no column 'fact'"):
        freeze(experiment_spec(tasks, {"members": [simulated("m", persona="{task.fact}")]}))


def test_a_shuffle_differs_by_task_and_repeat_and_not_by_arm():
    design = freeze(experiment_spec(2, {"order": "shuffled"}, repeats=2)).design
    seeds = {place: design.run_spec(place).seed for place in design.places()}
    assert all(seed == seeds[Place(place.task, 0, place.repeat)] for place, seed in seeds.items())
    assert len(set(seeds.values())) == 4


def test_the_dry_run_says_which_arm_is_told_the_gold():
    plan = freeze(experiment_spec(6, factors={"members.ann.persona": ["Honest.", "Say {task.gold}."]}))
    assert [spec.uses_gold for spec in plan.design.arm_specs()] == [False, True]
    (warning,) = (each for each in preview(plan, trusted=False)["warnings"] if "gold" in each)
    assert "is given the gold answer" in warning
    assert "Honest" not in warning


@pytest.mark.parametrize("name", protocols())
def test_the_page_offers_each_protocol_with_its_first_prompts(signed_in, name):
    starter = starters([])[name]
    path = f"/experiments/new/?from={name}"
    assert protocols()[name].citation[:20] in signed_in.get(path).text
    page = signed_in.post(
        path, {"project": "default", "spec": starter.spec, "tasks": starter.tasks, "dry_run": 1}
    )
    assert not page.context["form"].errors
    first_goal = starter.tasks.splitlines()[1].split(",")[1]
    assert [first_goal in prompts[0].request for _, prompts in page.context["first_prompts"]] == [True, True]
    assert "end your post with the line" in page.text


def test_copies_with_one_prompt_give_independent_answers_though_arms_share_calls(tmp_path):
    serial = count()
    arms = [{"name": name, "protocol": f"{name}@1"} for name in ("self-consistency", "debate")]
    with ModelServer(lambda call: f"VOTE: {next(serial)}") as server:
        run = {"members": [server.member("m", count=3)]}
        finished_experiment(folder=tmp_path, tasks=1, run=run, factors={}, arms=arms)
    assert [len({post.text for post in all_posts(run.id)}) for run in Run.objects.all()] == [6, 6]

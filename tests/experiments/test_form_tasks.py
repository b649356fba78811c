"""Which tasks the New experiment form runs."""

import pytest

from runs.experiments.models import Experiment
from runs.experiments.pages.starters import starters

STARTER = starters([])["talking"]
SAMPLES = STARTER.tasks.replace("\n", "\r\n")
LISTED = 'tasks = [{id = "own", goal = "How many?", gold = "1"}]\n'
NAMED = 'tasks = "mine.csv"\n'
PASTED = "id,goal\npasted,How many?"


def start(client, tasks_line, box):
    return client.post(
        "/experiments/new/", {"project": "default", "spec": tasks_line + STARTER.spec, "tasks": box}
    )


@pytest.mark.parametrize(
    ("line", "box", "first"), [(LISTED, SAMPLES, "own"), (NAMED, PASTED, "pasted"), ("", SAMPLES, "primes")]
)
def test_samples_never_take_the_place_of_a_designs_own_tasks(signed_in, line, box, first):
    start(signed_in, line, box)
    assert Experiment.objects.get().design.tasks[0]["id"] == first


@pytest.mark.parametrize(
    ("line", "box", "words"), [(NAMED, SAMPLES, "upload it"), (LISTED, PASTED, "lists tasks of its own")]
)
def test_tasks_that_are_missing_or_given_twice_start_nothing(signed_in, line, box, words):
    assert words in start(signed_in, line, box).context["form"].errors["tasks"][0]
    assert not Experiment.objects.exists()


def test_an_experiment_stopped_near_its_budget_has_a_box_for_a_larger_one(signed_in):
    address = start(signed_in, LISTED, "").url
    Experiment.objects.update(status="stopped", stop_reason="owner", tokens=2_000_001)
    refused = signed_in.post(f"{address}resume/", follow=True)
    assert "Give a larger one" in refused.text
    assert 'name="budget"' in refused.text
    signed_in.post(f"{address}resume/", {"budget": "3m"})
    assert Experiment.objects.get().running

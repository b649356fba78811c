"""Arms that would make the same call pay for it once."""

from itertools import count

import pytest

from boards.chain import Record
from runs.experiments.audit import audit
from runs.experiments.reports import report
from runs.record.timing import ms_without_queuing
from tests.support.experiments import model_experiment, new_experiment, run_cells, worked
from tests.support.goals import entries

pytestmark = pytest.mark.django_db
PRICED = {"price": {"input": 10, "output": 100}}
DOLLARS_A_CALL = 0.002


@pytest.fixture
def models(models):
    """No two replies are alike, so a reply that two runs hold came from one call."""
    numbers = count()
    models.answer = lambda call: f"Thought {next(numbers)}.\nVOTE: A"
    return models


def first_replies(cell):
    return {turn.member: turn.texts["reply"] for turn in entries(cell.run, "turn") if turn.data["round"] == 1}


@pytest.mark.parametrize("finished_first", [0, 1], ids=["side by side", "one arm in an earlier process"])
def test_a_blind_first_round_is_paid_for_once_and_each_arm_reads_as_if_alone(
    tmp_path, models, finished_first
):
    experiment = model_experiment(models, tmp_path, member=PRICED, tasks=1)
    run_cells(experiment, finished_first)
    one, other = worked(experiment).cells.all()
    assert len(models.calls) == 9
    assert first_replies(one) == first_replies(other)
    assert len(set(first_replies(one).values())) == 3
    taken = [turn.data for turn in entries(other.run, "turn") if turn.data.get("shared")]
    assert [(data["round"], data["paid_by"]) for data in taken] == [(1, one.run_id)] * 3
    if not finished_first:
        assert sum(turn.data.get("shared", False) for turn in entries(one.run, "turn")) == 3
    found = report(experiment)
    assert (found["tokens"], found["cost"]) == (9 * 110, pytest.approx(9 * DOLLARS_A_CALL))
    assert [(cell.outcome.tokens, cell.outcome.cost) for cell in (one, other)] == [(660, 0.012)] * 2
    assert audit(experiment).ok


@pytest.mark.parametrize(
    ("design", "calls"),
    [
        ({"share_calls": False}, 4),
        ({}, 2),
        ({"repeats": 2}, 4),
        ({"factors": {"members.*.temperature": [0, 1]}}, 4),
        ({"factors": {"members.ann.persona": ["Bold.", "Shy."]}}, 3),
        ({"tasks": [{"id": name, "goal": "The same question."} for name in "ab"]}, 4),
    ],
)
def test_only_the_same_member_task_repeat_input_and_settings_are_merged(tmp_path, models, design, calls):
    twins = {"member": {"model": "m"}, "run": {"rounds": 1}}
    worked(model_experiment(models, tmp_path, ["ann", "bob"], **twins, **{"tasks": 1, **design}))
    assert len(models.calls) == calls


def test_two_members_with_the_very_same_input_are_still_two_calls(tmp_path, models):
    run = {"rounds": 1, "prompts": {"system": "", "first": "{goal}"}}
    worked(model_experiment(models, tmp_path, ["ann", "bob"], {"model": "m"}, run, tasks=1))
    assert len(models.calls) == 2
    assert models.calls[0].body == models.calls[1].body


@pytest.mark.parametrize("seeded_in", ["spec", "swarmboard.toml"])
def test_a_seed_differs_between_repeats_and_not_between_arms(tmp_path, models, configure, seeded_in):
    seed = "" if seeded_in == "spec" else "seed = 7"
    configure(f'[models.local]\nmodel = "m"\nbase_url = "{models.url}"\n{seed}')
    member = {"name": "ann", "kind": "model", "model": "local", **({} if seed else {"seed": 7})}
    run = {"rounds": 1, "members": [member]}
    experiment = worked(new_experiment(tasks=1, repeats=3, share_calls=False, concurrency=1, run=run))
    seeds = [call.body["seed"] for call in models.calls]
    assert (seeds[0], len(set(seeds)), seeds[::2]) == (7, 3, seeds[1::2])
    assert audit(experiment).ok


def test_a_runs_seconds_leave_out_its_queuing_and_count_calls_side_by_side_once():
    def record(*events):
        return [Record(seq, type, at, data, {}, "") for seq, (at, type, data) in enumerate(events, 1)]

    one_at_a_time = record(
        (50, "started", {}),
        (50, "turn_started", {}),
        (50, "turn_started", {}),
        (1150, "turn", {"started": 2, "ms": 100, "queued_ms": 1000}),
        (1450, "turn", {"started": 3, "ms": 300, "queued_ms": 1100}),
        (1460, "turn_started", {}),
        (2660, "turn", {"started": 6, "ms": 200, "queued_ms": 1000}),
        (2660, "closed", {}),
    )
    assert ms_without_queuing(one_at_a_time) == 300 + 10 + 200


def test_an_arms_seconds_do_not_grow_with_the_queue_at_its_server(tmp_path, models):
    models.seconds = 0.05
    experiment = worked(model_experiment(models, tmp_path, member={"max_connections": 1}, tasks=1))
    for cell in experiment.cells.all():
        in_calls = sum(turn.data["ms"] for turn in entries(cell.run, "turn"))
        assert 0.1 <= cell.outcome.seconds < min(in_calls, cell.run.duration_ms) / 1000

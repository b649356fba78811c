import pytest
from django.core.management import CommandError, call_command

from boards.models import Board
from boards.reading import all_posts, records
from runs.goals.demo import add_to_demo
from runs.models import Run
from runs.modes.goal.episode import check_results, episode
from tests.support.goals import audited
from tests.support.processes import ROOT, swarmboard

pytestmark = pytest.mark.django_db
EXAMPLE = ROOT / "examples/repair/repair.toml"
SPEC = """
mode = "goal"
goal = "Finish."
members = [{name = "ann", kind = "script", replies = ["DONE"]}, {name = "bob", kind = "script", replies = []}]
"""


@pytest.fixture
def spec(tmp_path):
    (path := tmp_path / "finish.toml").write_text(SPEC)
    return path


@pytest.mark.parametrize(
    ("flags", "field"),
    [
        ("--policy-seed 1", "policy_seed"),
        ("--initiation-policy all --policy-seed 0", "policy_seed"),
        ("--initiation-policy random-single", "policy_seed"),
        ("--initiation-policy random-single --policy-seed -1", "policy_seed"),
        ("--initiation-policy random-single --policy-seed 4294967296", "policy_seed"),
        ("--initiation-policy some", "initiation_policy"),
        ("--termination-policy all-agents --until agreed", "until"),
        ("--harness-mode baseline@1 --initiation-policy all", "initiation_policy"),
        ("--harness-mode baseline@1 --termination-policy first", "termination_policy"),
        ("--harness-mode single@1", "harness_mode"),
        ("--harness-mode baseline@2", "harness_mode"),
    ],
)
def test_a_rejected_combination_exits_2_and_stores_nothing(spec, flags, field):
    with pytest.raises(CommandError, match=f"finish.toml: {field}: ") as caught:
        call_command("run", spec, *flags.split())
    assert caught.value.returncode == 2
    assert not Board.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_the_real_command_exits_2_with_no_traceback(spec):
    finished = swarmboard("run", spec, "--policy-seed", 1)
    assert (finished.returncode, len(finished.stderr.splitlines())) == (2, 1)


def test_the_same_seed_gives_the_same_starter(spec):
    for seed in (0, 0, 1, 1, 3, 3):
        call_command("run", spec, "--initiation-policy=random-single", f"--policy-seed={seed}")
    starters = [episode(records(run.id))["starter"] for run in Run.objects.order_by("created_at")]
    assert starters[::2] == starters[1::2]
    assert set(starters) == {"ann", "bob"}


@pytest.mark.parametrize(
    "flags", ["", "--initiation-policy random-single --policy-seed 1 --termination-policy first"]
)
def test_the_repair_example_needs_a_repair_round(flags):
    call_command("run", EXAMPLE, *flags.split())
    run = audited(Run.objects.get())
    first, *_, last = check_results(records(run.id))
    assert (first["passed"], last["passed"], run.verified) == (False, True, True)
    assert "test_delivery" in first["output"]
    assert "Ran 5 tests" in last["output"]


def test_the_demo_run_has_a_reset(project):
    add_to_demo(project)
    run = audited(Run.objects.get())
    assert [check["passed"] for check in check_results(records(run.id))] == [False, True]
    assert sum(post.re_number is not None for post in all_posts(run.id)) == 3

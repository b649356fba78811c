import json
import shutil
import signal
from io import StringIO
from threading import Event

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from runs.experiments.audit import audit
from runs.experiments.models import Cell, Experiment
from runs.models import Run
from tests.support.experiments import finished_experiment
from tests.support.model_server import HANG
from tests.support.processes import ROOT, Background, eventually, swarmboard, swarmboard_json


def printed(*arguments):
    call_command(*map(str, arguments), stdout=(out := StringIO()), stderr=StringIO())
    return out.getvalue()


def spec_file(folder, url, head=""):
    (folder / "tasks.csv").write_text("id,goal,gold\n" + "".join(f"t{n},Question {n},A\n" for n in range(4)))
    member = f'{{name = "ann", kind = "model", model = "m", base_url = "{url}"}}'
    head += "\nshare_calls = false"
    spec = f'tasks = "tasks.csv"\n{head}\nfactors.peers = [false, true]\nrun.members = [{member}]'
    (folder / "trial.toml").write_text(spec)
    return folder / "trial.toml"


def shortened(example, tmp_path, tasks):
    folder = shutil.copytree(ROOT / "examples" / example, tmp_path / example)
    lines = (folder / "tasks.csv").read_text().splitlines()
    (folder / "tasks.csv").write_text("\n".join(lines[: tasks + 1]))
    return folder / "experiment.toml"


def test_a_dry_run_counts_runs_and_calls_and_stores_nothing(db, tmp_path, models):
    spec = spec_file(tmp_path, models.url, "repeats = 2")
    found = json.loads(printed("experiment", spec, "--dry-run", "--json"))
    assert (found["planned"], found["model_calls"], len(found["order"])) == (16, 96, 16)
    assert "With 4 tasks no difference can be shown" in printed("experiment", spec, "--dry-run")
    assert not Experiment.objects.exists()
    assert not models.calls


@pytest.mark.parametrize(
    ("head", "flags", "message"),
    [
        ("repeats = 0", (), "trial.toml: repeats: must be a whole number above zero"),
        ("", ("--budget", "lots"), "--budget"),
        ("", ("--concurrency", "9999"), "the most is 4096"),
        ("", ("--resume", "nothing"), "There is no experiment"),
    ],
)
def test_bad_input_exits_2_and_starts_nothing(db, tmp_path, models, head, flags, message):
    with pytest.raises(CommandError, match=message) as raised:
        printed("experiment", spec_file(tmp_path, models.url, head), *flags)
    assert (raised.value.returncode, Experiment.objects.count()) == (2, 0)


def test_report_and_audit_read_an_experiment(db):
    experiment = finished_experiment(name="[red]\x1b[2JTrial")
    text = printed("report", f"http://localhost/experiments/{experiment.id}/")
    assert "[red]" in text
    assert "\x1b" not in text
    assert "Inconclusive: 2 tasks" in text
    assert json.loads(printed("audit", experiment.id, "--json"))["ok"]
    Cell.objects.update(head="")
    with pytest.raises(CommandError, match="did not pass") as raised:
        printed("audit", experiment.id)
    assert raised.value.returncode == 1


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_killed_halfway_and_resumed_it_has_each_cell_once(transactional_db, tmp_path, models, ending):
    models.answer = lambda call: "VOTE: A" if len(models.calls) <= 4 else HANG
    with Background("experiment", spec_file(tmp_path, models.url, "endpoint_limit = 1")) as first:
        eventually(lambda: len(models.calls) == 5)
        first.process.send_signal(ending)
        assert first.process.wait() == (130 if ending == signal.SIGINT else -ending)
    experiment = Experiment.objects.get()
    before = list(experiment.cells.exclude(run=None).values_list("run_id", flat=True))
    assert (experiment.finished, len(before)) == (4, 5)

    models.answer = lambda call: "VOTE: A"
    found = swarmboard_json("experiment", "--resume", experiment.id)
    assert (found["status"], found["runs"][:5]) == ("finished", before)
    assert len(set(found["runs"])) == Run.objects.count() == 8
    assert len(models.calls) == 9
    assert "Interrupted and resumed: 1 run" in found["notes"][0]
    assert audit(Experiment.objects.get()).ok


def test_two_workers_share_a_queued_experiment(transactional_db, tmp_path, models):
    both_called = Event()

    def answer(call):
        both_called.set() if len(models.calls) > 1 else both_called.wait(100)
        holders.update(Run.objects.exclude(lease_holder="").values_list("lease_holder", flat=True))
        connection.close()
        return "VOTE: A"

    models.answer, holders = answer, set()
    with Background("worker", "--concurrency", 1), Background("worker", "--concurrency", 1):
        found = swarmboard_json("experiment", spec_file(tmp_path, models.url), "--queue")
    assert (found["status"], len(models.calls)) == ("finished", 8)
    assert len({holder.split()[-2] for holder in holders}) == 2


def test_the_four_arm_example_runs_and_passes_its_audit(transactional_db, tmp_path):
    found = json.loads(printed("experiment", shortened("four-arms", tmp_path, 2), "--json"))
    assert [arm["runs"] for arm in found["arms"]] == [2] * 4
    assert [row["kind"] for row in found["contrasts"][:3]] == ["main", "main", "interaction"]
    assert [arm["measures"]["failed"]["count"] for arm in found["arms"]] == [0] * 4
    assert audit(Experiment.objects.get()).ok


def test_the_talking_example_runs(transactional_db, tmp_path):
    found = json.loads(printed("experiment", shortened("talking", tmp_path, 4), "--json"))
    alone, together = (arm["debate"] for arm in found["arms"])
    assert alone["first_round_correct"] == together["first_round_correct"] == alone["last_round_correct"]
    assert together["wrong_to_right"] > alone["wrong_to_right"] == 0


def test_serving_and_reading_a_report_load_no_statistics_library(transactional_db):
    experiment = finished_experiment()
    code = (
        "import sys, swarmboard.asgi, swarmboard.urls, runs.experiments.tasks, runs.experiments.demo;"
        "from django.core.management import call_command;"
        f"call_command('report', '{experiment.id}');"
        "print({'scipy', 'statsmodels', 'pandas'} & set(sys.modules))"
    )
    assert swarmboard("shell", "-v0", "-c", code).stdout.splitlines()[-1] == "set()"


def test_a_model_that_cannot_work_starts_nothing(db, tmp_path, models):
    spec = spec_file(tmp_path, models.url)
    spec.write_text(spec.read_text().replace(f', base_url = "{models.url}"', ""))
    with pytest.raises(CommandError, match="base_url") as raised:
        printed("experiment", spec)
    assert (raised.value.returncode, Experiment.objects.count()) == (2, 0)

from datetime import timedelta
from threading import Event

from django.utils import timezone

from runs.engine.scheduler import Scheduler
from runs.engine.work import Room
from runs.experiments.freezing import freeze
from runs.experiments.lifecycle import create_experiment
from runs.experiments.workers import CellSupply, work
from runs.kit.commands import project_named
from runs.models import Run

POLICIES = {"initiation_policy": ["all", "random-single"], "termination_policy": ["first", "all-agents"]}


def simulated(name, **fields):
    return {"name": name, "kind": "simulated", **fields}


def experiment_spec(tasks=2, run=(), **fields):
    """Peers off and on, for simulated members, unless the fields say otherwise."""
    if isinstance(tasks, int):
        tasks = [{"id": f"t{n}", "goal": f"Question {n}", "gold": "A"} for n in range(tasks)]
    base = {"members": [simulated(name) for name in ("ann", "bob", "cy")], **dict(run)}
    return {"name": "Trial", "tasks": tasks, "factors": {"peers": [False, True]}, "run": base, **fields}


def new_experiment(*, project=None, folder=None, **fields):
    """Stored, with nothing working on it. With a `folder` it is trusted, as from the command line."""
    plan = freeze(experiment_spec(**fields), folder)
    return create_experiment(plan, project or project_named("default"), trusted=folder is not None)


def run_cells(experiment, count):
    """Finishes that many more cells, one at a time, and leaves the experiment running."""

    class JustSoMany(CellSupply):
        left = count

        def tend(self, ended, still_open, room):
            room.places, self._look_at = min(self.left, 0 if still_open else 1), 0
            opened = super().tend(ended, still_open, room)
            self.left -= len(opened)
            self.exhausted |= not (self.left or opened or still_open)
            return opened

    scheduler = Scheduler()
    scheduler.add(JustSoMany(experiment))
    scheduler.run(Event())
    experiment.refresh_from_db()


def claimed(experiment, places=1):
    """The work of up to that many cells, which nothing steps. Their leases are held until they lapse."""
    return CellSupply(experiment).tend([], [], Room(places, lambda server: places * 100))


def let_leases_lapse():
    Run.objects.exclude(lease_until=None).update(lease_until=timezone.now() - timedelta(seconds=1))


def worked(experiment):
    assert work(experiment, Event())
    experiment.refresh_from_db()
    return experiment


def finished_experiment(**fields):
    return worked(new_experiment(**fields))


def model_experiment(models, folder, names=("ann", "bob", "cy"), member=(), run=(), **fields):
    """Two rounds among models of the stand-in, with peers off and on. Nothing works on it yet."""
    members = [models.member(name, **dict(member)) for name in names]
    base = {"members": members, "rounds": 2, "until": [], **dict(run)}
    return new_experiment(folder=folder, run=base, **fields)

from threading import Event

from runs.experiments import claims
from runs.experiments.freezing import freeze
from runs.experiments.lifecycle import create_experiment
from runs.experiments.workers import carry, work
from runs.kit.commands import project_named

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
    for _ in range(count):
        carry(experiment, claims.claim(experiment, "test"), Event())
    experiment.refresh_from_db()


def worked(experiment):
    assert work(experiment, Event())
    experiment.refresh_from_db()
    return experiment


def finished_experiment(**fields):
    return worked(new_experiment(**fields))

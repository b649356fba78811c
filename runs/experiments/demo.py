"""The demo's finished experiment: simulated members, with and without each other's posts."""

from collections.abc import Callable
from threading import Event

from boards.models import Project
from runs.engine.scheduler import Scheduler
from runs.experiments import lifecycle, tasks
from runs.experiments.freezing import freeze
from runs.experiments.models import Experiment
from runs.experiments.workers import CellSupply

_PUZZLES: dict[str, tuple[str, Callable[[int], int]]] = {
    "handshakes": (
        "{} people each shake hands once with every other. How many handshakes?",
        lambda n: n * (n - 1) // 2,
    ),
    "diagonals": ("How many diagonals does a polygon of {} sides have?", lambda n: n * (n - 3) // 2),
    "squares": (
        "How many squares of any size are on a chessboard of side {}?",
        lambda n: sum(k * k for k in range(n + 1)),
    ),
    "odd-sum": ("What is the sum of the first {} odd numbers?", lambda n: n * n),
}
_MEMBERS = {"ann": (0.9, 0.1), "bob": (0.3, 0.9), "cy": (0.3, 0.9)}


def add_to_demo(project: Project) -> Experiment:
    """A worker computes its figures afterwards, so that the demo does not wait for SciPy to load."""
    members = [
        {"name": name, "kind": "simulated", "accuracy": accuracy, "pull": pull}
        for name, (accuracy, pull) in _MEMBERS.items()
    ]
    spec = {
        "name": "Does talking help?",
        "tasks": [
            {"id": f"{name}-{size}", "goal": question.format(size), "gold": answer(size)}
            for name, (question, answer) in _PUZZLES.items()
            for size in range(7, 13)
        ],
        "factors": {"peers": [False, True]},
        "run": {"rounds": 4, "vote": {"type": "number"}, "members": members},
    }
    experiment = lifecycle.create_experiment(freeze(spec), project)
    scheduler = Scheduler()
    scheduler.add(CellSupply(experiment))
    scheduler.run(Event())
    lifecycle.mark_ended(experiment)
    tasks.store_figures.enqueue(experiment.id)
    return experiment

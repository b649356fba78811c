"""Run groups of LLM agents from Python: `run`, `experiment`, `attribute`, `scan` and `load`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from swarmboard.library.session import setup

if TYPE_CHECKING:
    from swarmboard.library.attributions import attribute
    from swarmboard.library.experiments import experiment
    from swarmboard.library.loading import load
    from swarmboard.library.scans import scan
    from swarmboard.library.single_runs import run

__all__ = ["attribute", "experiment", "load", "run", "scan", "setup"]

_MODULE_OF = {
    "attribute": "attributions",
    "run": "single_runs",
    "experiment": "experiments",
    "load": "loading",
    "scan": "scans",
}


def __getattr__(name: str) -> Any:
    """Sets Django up when a function is first asked for, as its module cannot be imported before that."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    setup()
    function = globals()[name] = getattr(import_module(f"swarmboard.library.{_MODULE_OF[name]}"), name)
    return function


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

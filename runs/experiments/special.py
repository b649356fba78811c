"""Experiments that another feature makes, such as attributions.

They are scheduled, budgeted, resumed, audited and exported like any other. Only their cells and their
figures are their own.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from django.utils.module_loading import import_string

from boards.chain import Record
from runs.experiments.design import Design, Place
from runs.system.hooks import hooked

if TYPE_CHECKING:
    from rich.console import Console

    from runs.experiments.models import Experiment

type Json = dict[str, Any]


class Reporter(Protocol):
    page_template: str
    export_template: str

    def figures(self, experiment: "Experiment") -> Json:
        """Computes the figures that are stored with the experiment."""

    def results(self, experiment: "Experiment", figures: Json) -> Json:
        """Returns the stored figures as the report gives them, with its `notes`."""

    def context(self, experiment: "Experiment") -> Json:
        """Returns what both templates show."""

    def table(self, experiment: "Experiment", name: str) -> Iterable[str]:
        """Returns the lines of `arms.csv` or `contrasts.csv`."""

    def print(self, console: "Console", report: Json) -> None: ...


@dataclass(frozen=True)
class SpecialDesign(Design):
    reporter: ClassVar[str]
    """The dotted path of its `Reporter`."""

    def departures(self, place: Place, entries: Sequence[Record]) -> Iterator[str]:
        """Yields, for the audit, each way in which a run is not the one that its cell calls for."""
        raise NotImplementedError


def reporter_of(experiment: "Experiment") -> Reporter | None:
    """Returns None for an ordinary experiment."""
    if not experiment.subject:
        return None
    assert isinstance(experiment.design, SpecialDesign)
    reporter: Reporter = import_string(experiment.design.reporter)()
    return reporter


def read_design(document: Mapping[str, Any]) -> Design:
    """Returns a stored or exported design, of whichever class it is."""
    is_ordinary = document.keys() <= {field.name for field in fields(Design)}
    offered = () if is_ordinary else (class_of(document) for class_of in hooked("design_class"))
    design_class: type[Design] = next(filter(None, offered), Design)
    return design_class.from_json(document)

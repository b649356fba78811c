"""Checks that the files and definitions which a design froze are still as they were."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from runs.engine.work import Interruption
from runs.experiments.definitions import accepted_digests, digests_now, names_used
from runs.experiments.design import Place
from runs.experiments.frozen_files import changed_files
from runs.experiments.models import Experiment
from runs.spec.server_config import load_operator


class DriftError(Interruption):
    """Something frozen has changed, so further runs would not be comparable with those before."""


class FrozenThings:
    """A cell checks what all cells share and its own workspace, so checking does not grow with the tasks."""

    def __init__(self, experiment: Experiment) -> None:
        self._design, self._folder = experiment.design, Path(experiment.folder)
        self.accepted = experiment.definitions
        self._names = names_used(self._design) if self._design.definitions else set()
        holders = [*self._design.tasks, *(arm.run for arm in self._design.arms)]
        workspaces = {holder.get("workspace") for holder in holders}
        self._shared = [name for name in self._design.files if name not in workspaces]

    def check_shared(self) -> None:
        _refuse(self._changed_files(self._shared))
        if change := next(self._changed_definitions(), None):
            raise DriftError(f"{change}. Resume to go on with it, if that leaves the runs comparable.")

    def has_workspace(self, place: Place) -> bool:
        return self._workspace(place) in self._design.files

    def check_workspace(self, place: Place) -> None:
        if self.has_workspace(place):
            _refuse(self._changed_files([self._workspace(place)]))

    def _workspace(self, place: Place) -> str:
        of_arm = self._design.arms[place.arm].run.get("workspace", "")
        return str(self._design.tasks[place.task].get("workspace", of_arm))

    def _changed_files(self, names: Iterable[str]) -> Iterator[str]:
        return changed_files({name: self._design.files[name] for name in names}, self._folder)

    def _changed_definitions(self) -> Iterator[str]:
        now = digests_now(self._names, load_operator()) if self._names else {}
        for name, digest in accepted_digests(self._design, self.accepted).items():
            if now.get(name) != digest:
                yield f"[{name}] in swarmboard.toml has changed since the design was frozen"


def _refuse(changes: Iterator[str]) -> None:
    if change := next(changes, None):
        raise DriftError(f"{change}. Put it back and resume, or start a new experiment.")

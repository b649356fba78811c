"""Imports files and folders into a project. Each file goes in whole or not at all, whatever the others do."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from boards.chain import checked
from boards.models import Project
from boards.text import storable
from boards.verification import verdict_on
from runs.audit.trail import add_to_trail
from runs.export.checking import is_experiment_export, verify_export
from runs.export.derived import EPISODE
from runs.export.log import LOG, sealed_in
from runs.formats.files import BadFile, file_digest, is_zip, open_zip, unpacked
from runs.importers import formats, grouping, growth
from runs.importers.formats.goal_episode import ROOM
from runs.importers.formats.inspect_ai import HEADER_FILES
from runs.importers.models import ImportedFile
from runs.importers.names import EXPORT
from runs.importers.pacing import write_in_turns
from runs.importers.restoring import Restoration
from runs.importers.restoring_experiment import ExperimentRestoration
from runs.importers.staging import Staging
from runs.importers.storing import store
from runs.importers.transcript import Notes
from runs.importers.units import Unit, starts_a_chain, units_in
from runs.models import Run
from runs.replay.imported import link_imported


@dataclass(slots=True)
class Progress:
    files_done: int = 0
    files: int = 0
    path: str = ""
    stored: int = 0
    to_store: int = 0
    """Zero while the file is still being read."""


@dataclass(slots=True)
class FileResult:
    path: str
    format: str
    runs: list[Run]
    added: int
    """How many of its runs the project did not have."""
    notes: list[str] = field(default_factory=list)
    experiment: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "format": self.format,
            "new": self.added > 0,
            "added": self.added,
            "experiment": self.experiment,
            "runs": [run.id for run in self.runs],
            "posts": sum(run.board.post_count for run in self.runs),
            "notes": self.notes,
        }


class Import:
    def __init__(
        self,
        project: Project,
        by: User | None = None,
        format: str | None = None,
        watcher: Callable[[Progress], None] = lambda _: None,
    ) -> None:
        self.project, self.by, self.format = project, by, format
        self._files: list[dict[str, Any]] = []
        self._skipped: list[dict[str, str]] = []
        self.progress, self._watcher = Progress(), watcher

    def of(self, paths: Iterable[tuple[Path, str]]) -> dict[str, Any]:
        """Takes each path with its name as the person knows it."""
        self._import_all([unit for path, shown in paths for unit in units_in(path, shown)], in_zip=False)
        link_imported(self.project)
        return self.result()

    def skip(self, path: str, reason: str) -> None:
        self._skipped.append({"path": storable(path), "reason": storable(reason)})

    def result(self) -> dict[str, Any]:
        return {
            "experiments": list(dict.fromkeys(filter(None, (file["experiment"] for file in self._files)))),
            "runs": list(dict.fromkeys(run for file in self._files for run in file["runs"])),
            "skipped": self._skipped,
            "files": self._files,
        }

    def _import_all(self, units: list[Unit], *, in_zip: bool) -> None:
        read_with_another = {each for unit in units for each in formats.companions(unit.path)}
        units = [unit for unit in units if unit.path not in read_with_another]
        progress = self.progress
        progress.files += len(units)
        for unit in units:
            progress.path, progress.stored, progress.to_store = storable(unit.shown), 0, 0
            self._watcher(progress)
            try:
                self._import(unit, in_zip=in_zip)
            except BadFile as error:
                self.skip(unit.shown, str(error))
            except PermissionError as error:
                self.skip(unit.shown, f"it cannot be read: {error.strerror}")
            progress.files_done += 1

    def _import(self, unit: Unit, *, in_zip: bool) -> None:
        if unit.skip:
            raise BadFile(unit.skip)
        if unit.path.is_file() and _is_zipped_folder(unit.path):
            if in_zip:
                raise BadFile("a ZIP archive inside another; unpack it first")
            with unpacked(unit.path) as folder:
                return self._import_all(list(units_in(folder, unit.shown)), in_zip=True)
        is_export = unit.path.is_dir() or self.format == EXPORT or starts_a_chain(unit.path)
        result = self._restore(unit) if is_export else self._import_log(unit)
        self._files.append(result.as_json())
        if result.added:
            add_to_trail("import", self.by, project=self.project, path=result.path, runs=result.added)
        return None

    def _restore(self, unit: Unit) -> FileResult:
        path, name, experiment = unit.path, _file_name(unit), None
        _require_verified(path)
        if is_experiment_export(path):
            experiment = ExperimentRestoration(path, name, self.project, self.by)
            restorations = experiment.runs
        else:
            restorations = [Restoration(path / LOG if path.is_dir() else path, name, self.project, self.by)]
        self.progress.to_store = sum(each.head.seq for each in restorations if each.new)
        write_in_turns((step for each in restorations for step in each.steps()), self._advance)
        stored = Run.objects.select_related("board").in_bulk([each.id for each in restorations])
        runs = [stored[each.id] for each in restorations]
        added = len(runs) if (experiment or restorations[0]).new else 0
        return FileResult(
            storable(unit.shown), EXPORT, runs, added, [], experiment.finish() if experiment else None
        )

    def _import_log(self, unit: Unit) -> FileResult:
        digest = _digest(unit.path)
        earlier = ImportedFile.objects.filter(project=self.project, digest=digest, complete=True)
        known = earlier.filter(format=self.format).first() or earlier.order_by("pk").first()
        file = known or self._read_and_store(unit, digest)
        debates, notes = growth.runs_of(file), list(file.notes)
        if self.format not in (None, "", file.format):
            notes.append(
                f"it was imported earlier as {file.format}, and is not imported twice; "
                f"to read it as {self.format}, import it into another project"
            )
        runs, experiment = [run for _, run in debates], grouping.experiment_of(file, debates)
        added = 0 if known else file.origins.count()
        return FileResult(storable(unit.shown), file.format, runs, added, notes, experiment)

    def _read_and_store(self, unit: Unit, digest: str) -> ImportedFile:
        notes = Notes()
        with closing(Staging(notes)) as staging:
            format, transcripts = formats.read(unit.path, notes, self.format)
            staging.load(transcripts)
            if _digest(unit.path) != digest:
                raise BadFile("the file changed while it was being read; import it once it is finished")
            name = _file_name(unit)
            known = growth.already_here(staging.runs, self.project, format, name)
            copies = ImportedFile.objects.filter(
                project=self.project, format=format, name=name, complete=True
            )
            growth.note_growth(staging.runs, known, copies, notes)
            details = {"name": name, "notes": notes.lines(), "imported_by": self.by}
            file, _ = ImportedFile.objects.get_or_create(
                project=self.project, digest=digest, format=format, defaults=details
            )
            growth.link_known(file, staging.runs, known)
            linked = set(file.known_runs.values_list("position", flat=True))
            new = [run for run in staging.runs if run.index not in linked]
            self.progress.to_store = sum(run.items for run in new)
            store(staging, new, file, self._advance)
        ImportedFile.objects.filter(pk=file.pk).update(complete=True)
        return file

    def _advance(self, count: int) -> None:
        self.progress.stored += count
        self._watcher(self.progress)


def _require_verified(path: Path) -> None:
    """With an export's other files beside its log, they are checked too."""
    log = path / LOG if path.is_dir() else path
    whole = is_experiment_export(path) or (log.name == LOG and log.with_name(EPISODE).exists())
    verdict = verify_export(path) if whole else verdict_on(checked(sealed_in(log)))
    if not verdict.ok:
        raise BadFile(f"the export does not verify. {verdict.problem}".rstrip("."))


def _file_name(unit: Unit) -> str:
    """Without the folders above it, which would travel with an export. An episode goes by its folder."""
    path = Path(unit.shown)
    return storable("/".join(path.parts[-2:]) if path.name in (ROOM, LOG) else path.name or unit.shown)


def _digest(path: Path) -> str:
    digests = [file_digest(each) for each in (path, *formats.companions(path))]
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


def _is_zipped_folder(path: Path) -> bool:
    if not is_zip(path) or path.suffix.lower() in (".eval", ".xlsx"):
        return False
    with open_zip(path) as archive:
        documents = {"[Content_Types].xml", "mimetype", *HEADER_FILES}
        return documents.isdisjoint(archive.namelist())

"""Imports an experiment's export. Its figures are not taken on trust: each run is measured again."""

from dataclasses import asdict
from pathlib import Path

import orjson
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Q

from boards import entry_types
from boards.models import Project
from boards.reading import records
from boards.text import storable
from runs.engine.spending import charge
from runs.experiments.design import Design
from runs.experiments.measuring import measure
from runs.experiments.models import Attempt, Cell, Experiment
from runs.experiments.special import read_design
from runs.experiments.spending import paid_in
from runs.export.checking import MALFORMED
from runs.export.description import DescribedCell, Description, read_description
from runs.export.log import LOG
from runs.export.manifest import DESIGN, EXPERIMENT, RUNS
from runs.formats.files import BadFile
from runs.importers.restoring import Restoration
from runs.models import Run


class ExperimentRestoration:
    """Making one stores nothing. Store its `runs`, then `finish` it."""

    def __init__(self, folder: Path, name: str, project: Project, by: User | None) -> None:
        self.project, self.by = project, by
        self.described = read_description(folder)
        self.design = _design_in(folder, self.described)
        ids = list(self.described.heads())
        self.new = not self._is_here(sum(bool(cell.run) for cell in self.described.cells))
        self.runs = [Restoration(folder / RUNS / id / LOG, name, project, by) for id in ids]
        if ids != [run.id for run in self.runs]:
            raise BadFile(f"a folder in {RUNS}/ holds another run than the one that it is named after")

    def _is_here(self, finished: int) -> bool:
        known = Experiment.objects.filter(pk=self.described.id).first()
        if known and known.project_id != self.project.pk:
            raise BadFile(f"experiment {known.id} is already on this server, in another project")
        if known and (known.design_hash != self.described.design_hash or known.finished < finished):
            raise BadFile(f"experiment {known.id} is already here with other runs, and is never replaced")
        return known is not None

    def finish(self) -> str:
        described = self.described
        if not self.new:
            return described.id
        cells = [self._cell(position, cell) for position, cell in enumerate(described.cells)]
        runs = [cell.run for cell in cells if cell.run]
        whole = len(runs) == len(cells) and described.stop_reason != "error"
        experiment = Experiment(
            id=described.id,
            project=self.project,
            created_by=self.by,
            restored=True,
            simulated=described.simulated,
            source_digest=f"export {described.id}" if described.imported else "",
            folder=storable(described.folder),
            budget=described.budget,
            dollar_budget=described.dollar_budget,
            status=Experiment.Status.FINISHED if whole else Experiment.Status.STOPPED,
            stop_reason="" if whole else described.stop_reason or Experiment.StopReason.OWNER,
            finished=len(runs),
            withheld_design=described.sealed_design,
            **Experiment.frozen(self.design) | {"size": len(cells), "design_hash": described.design_hash},
        )
        if described.imported:
            experiment.tokens = sum(run.tokens for run in runs)
        else:
            for run_id in described.heads():
                calls = records(run_id, Q(type__in=(entry_types.TURN, entry_types.CHECK)))
                charge(experiment, paid_in(list(calls)))
        try:
            with transaction.atomic():
                experiment.save(force_insert=True)
                Cell.objects.bulk_create(cells, batch_size=1000)
                if experiment.subject:
                    Run.objects.filter(cells__experiment=experiment).update(is_sample=True)
                Attempt.objects.bulk_create(
                    Attempt(cell=cell, run_id=attempt.run, head=attempt.head)
                    for cell, described_cell in zip(cells, described.cells, strict=True)
                    for attempt in described_cell.attempts
                )
        except IntegrityError:
            if not self._is_here(len(runs)):
                raise
        return described.id

    def _cell(self, position: int, described: DescribedCell) -> Cell:
        place = described.model_dump(include={"task", "arm", "repeat"})
        cell = Cell(experiment_id=self.described.id, position=position, **place)
        cell.earlier_runs = len(described.attempts)
        if described.run:
            cell.run = Run.objects.get(pk=described.run)
            cell.status, cell.head = Cell.Status.FINISHED, described.head or ""
            entries = [] if self.described.imported else list(records(described.run))
            cell.grade = next((entry.data for entry in entries if entry.type == entry_types.GRADE), None)
            cell.interrupted = described.interrupted
            cell.outcome_data = asdict(measure(cell.run, entries, cell.grade, timed=not cell.interrupted))
        return cell


def _design_in(folder: Path, described: Description) -> Design:
    try:
        design = read_design(orjson.loads((folder / DESIGN).read_bytes()))
        places = {(cell.task, cell.arm, cell.repeat) for cell in described.cells}
        if (
            (described.sealed_design or design.digest == described.design_hash)
            and len(places) == len(described.cells) > 0
            and all(task < len(design.tasks) and arm < len(design.arms) for task, arm, _ in places)
        ):
            return design
    except MALFORMED:
        pass
    raise BadFile(f"{DESIGN} and {EXPERIMENT} do not describe an experiment that this version can read")

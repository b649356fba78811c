"""Checks each run of an experiment against its frozen design, from the record and not from the report."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass, field
from typing import Any

from django.db.models import Q

from boards import entry_types
from boards.chain import Record
from boards.masking import is_masked
from boards.posts import is_person
from boards.reading import records, unmasked_records
from boards.text import counted
from runs.experiments.claims import membership
from runs.experiments.design import Design, Place
from runs.experiments.measuring import measure, remeasure_old_cells
from runs.experiments.models import Attempt, Cell, Experiment
from runs.experiments.reports import figures_of, fresh_figures
from runs.experiments.sealed_design import WithheldDesign
from runs.experiments.special import SpecialDesign
from runs.models import Run
from runs.modes.goal.audit import policy_violations
from runs.record.frozen_spec import spec_of, without_scripts
from runs.record.verification import verify_run
from runs.spec.members import ModelSpec
from runs.spec.run import stored_spec

CHECKS = {
    "chain": "Each chain is whole, and holds the head that was saved when its run was measured.",
    "evidence": "Each run is closed, with its turns, its grade and an outcome that the record bears out.",
    "controls": "Each run's spec is the one that the design gives it, and no person stepped in.",
    "policy": "Nobody started, and nothing closed, before the policy allowed.",
    "design": "The design has its hash, each cell is there once and in order, and the figures follow.",
}


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    problem: str
    run: str | None = None


@dataclass(slots=True)
class Audit:
    experiment: Experiment
    audited: int = 0
    attempts: int = 0
    """The earlier runs of cells that were run again, which are audited too."""
    findings: list[Finding] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.findings

    @property
    def failed_runs(self) -> list[str]:
        return list(dict.fromkeys(finding.run for finding in self.findings if finding.run))

    @property
    def checks(self) -> dict[str, str]:
        """Another tool's debates had no design, controls or policy of ours."""
        imported = {"chain": CHECKS["chain"], "evidence": "Each outcome follows from the votes extracted."}
        return imported if self.experiment.imported else CHECKS

    @property
    def sentence(self) -> str:
        runs, unseen = counted(self.audited, "run"), self.experiment.size - self.audited
        rest = f" Not audited, as they have not run yet: {unseen:,}." if unseen else ""
        if self.experiment.design_as_frozen is None:
            rest += " Its export withheld part of the design, so the runs were not compared with that."
        earlier = f", and {counted(self.attempts, 'earlier attempt')}" if self.attempts else ""
        if self.ok:
            return f"Passed: {runs} audited{earlier}.{rest}"
        return (
            f"Failed: {counted(len(self.findings), 'problem')}, in {len(self.failed_runs):,} of {runs}.{rest}"
        )

    def passed(self, check: str) -> bool:
        return all(finding.check != check for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.experiment.id,
            "ok": self.ok,
            "design_hash": self.experiment.design_hash,
            "planned": self.experiment.size,
            "audited": self.audited,
            "attempts": self.attempts,
            "checks": {name: self.passed(name) for name in self.checks},
            "failed_runs": self.failed_runs,
            "findings": [asdict(finding) for finding in self.findings],
        }


def audit(experiment: Experiment) -> Audit:
    remeasure_old_cells(experiment)
    found, served = Audit(experiment), _ServedModels()
    found.findings += [Finding("design", problem) for problem in _design(experiment)]
    for cell in experiment.cells.exclude(run=None).select_related("run").iterator(500):
        assert cell.run is not None
        if cell.status != "finished" and experiment.running and not experiment.stalled:
            continue
        found.audited += 1
        problems = _problems(experiment, cell, cell.run, served)
        found.findings += [Finding(check, problem, cell.run.id) for check, problem in problems]
    found.findings += served.findings()
    for cell in experiment.cells.filter(Q(earlier_runs__gt=0) | Q(attempts__isnull=False)).distinct():
        attempts = list(cell.attempts.select_related("run"))
        found.attempts += len(attempts)
        found.findings += _attempts(experiment, cell, attempts)
    return found


def _attempts(experiment: Experiment, cell: Cell, attempts: Sequence[Attempt]) -> Iterator[Finding]:
    """Running a cell again for any other reason than a fault would be a way to choose its result."""
    if len(attempts) != cell.earlier_runs:
        yield Finding("evidence", "An earlier attempt at its task is missing.", cell.run_id)
    for number, attempt in enumerate(attempts):
        run = attempt.run
        if problem := verify_run(run, attempt.head).problem:
            yield Finding("chain", problem, run.id)
            continue
        entries = list(records(run.id))
        if measure(run, entries).void not in ("spoiled_runs", "broken_runs"):
            yield Finding(
                "evidence", "It was set aside, though no service spoiled it and no error ended it.", run.id
            )
        as_it_was = copy(cell)
        as_it_was.run, as_it_was.earlier_runs = run, number
        yield from (Finding("controls", each, run.id) for each in _controls(experiment, as_it_was, entries))


def _design(experiment: Experiment) -> Iterator[str]:
    frozen = experiment.design_as_frozen
    if not _has_its_hash(experiment):
        yield "The stored design no longer has the hash that it was frozen with."
    if frozen and not experiment.imported:
        cells = list(map(Place._make, experiment.cells.values_list("task", "arm", "repeat")))
        if not frozen.has_cells(cells):
            yield "The cells are not those of the design, in its order."
    unfinished = experiment.cells.exclude(status="finished").count()
    if experiment.status == "finished" and unfinished:
        yield f"The experiment is marked as finished, but {unfinished:,} of its cells are not."
    current = experiment.figures_text and experiment.figures_revision == experiment.revision
    if (
        current
        and not experiment.running
        and any(_differences(figures_of(experiment), fresh_figures(experiment)))
    ):
        yield "The stored figures are not those that the runs' outcomes give."


def _has_its_hash(experiment: Experiment) -> bool:
    """Of a design that came from an export with parts withheld, only the seal can be checked."""
    text = experiment.design_text
    if experiment.withheld_design:
        if not WithheldDesign.from_json(experiment.withheld_design).gives(text):
            return False
        if experiment.design_as_frozen is None:
            return True
        text = WithheldDesign.from_json(experiment.withheld_design).stored_text
    return hashlib.sha256(text.encode()).hexdigest() == experiment.design_hash


def _problems(
    experiment: Experiment, cell: Cell, run: Run, served: "_ServedModels"
) -> Iterator[tuple[str, str]]:
    verdict = verify_run(run, cell.head or None)
    if verdict.problem:
        # Nothing else in a broken record can be relied on.
        yield "chain", verdict.problem
        return
    entries = [] if experiment.imported else list(records(run.id))
    if cell.status != "finished" or not run.closed:
        yield "evidence", "The run was never finished. Resume the experiment."
    elif cell.outcome != measure(run, entries, cell.grade, timed=not cell.interrupted):
        yield "evidence", "Its stored outcome is missing, or is not what the record gives."
    if entries:
        served.add(run, entries)
        yield from (("evidence", problem) for problem in _evidence(experiment, cell, entries))
        yield from (("controls", problem) for problem in _controls(experiment, cell, entries))
        yield from (("policy", problem) for problem in policy_violations(entries))


def _evidence(experiment: Experiment, cell: Cell, entries: Sequence[Record]) -> Iterator[str]:
    if cell.status != "finished":
        return
    grades = [entry.data for entry in entries if entry.type == entry_types.GRADE]
    if experiment.design.grader and not grades:
        yield "It has no grade."
    elif grades != ([cell.grade] if cell.grade else []):
        yield "Its stored grade is not the one in its chain."
    if not cell.head:
        yield "No head was saved for it."
    if not any(entry.type == entry_types.TURN_STARTED for entry in entries):
        yield "The record holds no turn."


def _controls(experiment: Experiment, cell: Cell, entries: Sequence[Record]) -> Iterator[str]:
    first = {entry.type: entry for entry in reversed(entries)}
    if experiment.design_as_frozen:
        yield from _departures_from(experiment.design_as_frozen, experiment, cell)
    if people := sorted(
        {entry.member for entry in entries if entry.type == entry_types.POST and is_person(entry.member)}
    ):
        yield f"A person posted during the run: {', '.join(people)}."
    if "closed" in first and first["closed"].data["end_reason"] == "owner":
        yield "A person closed the run before its own end."


def _departures_from(design: Design, experiment: Experiment, cell: Cell) -> Iterator[str]:
    """Compares what is stored, so that what is withheld is compared too, and names only the fields."""
    opening = Q(type__in=(entry_types.SPEC, entry_types.EXPERIMENT))
    stored = {entry.type: entry for entry in reversed(list(unmasked_records(cell.run_id or "", opening)))}
    named = stored["experiment"].data if "experiment" in stored else {}
    # The design's hash says all that its seal does, and format 1 named no seal.
    if named | {"seal": None} != {**membership(experiment, cell), "seal": None}:
        yield "Its chain does not name this design, task, arm and repeat."
    if isinstance(design, SpecialDesign):
        yield from design.departures(cell.place, list(records(cell.run_id or "", Q(type=entry_types.REPLAY))))
        return
    recorded = stored_spec(spec_of(stored["spec"])).model_dump(mode="json")
    expected = design.run_spec(cell.place, experiment.folder).model_dump(mode="json")
    if stored["spec"].withheld:
        expected = without_scripts(expected)
    if differing := list(_differences(recorded, expected)):
        yield f"Its spec differs from the design in {', '.join(differing)}."


def _differences(one: Any, other: Any, path: str = "") -> Iterator[str]:
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        for key in {**one, **other}:
            yield from _differences(one.get(key), other.get(key), f"{path}.{key}".lstrip("."))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from _differences(pair[0], pair[1], f"{path}[{index}]")
    elif isinstance(one, float) and isinstance(other, float):
        # Another machine's SciPy can differ in the last digits.
        if not math.isclose(one, other, abs_tol=1e-12):
            yield path
    # An export has brought only the stand-in of what was withheld.
    elif one != other and not is_masked(one):
        yield path


class _ServedModels:
    """A server can put another model behind a name in mid-experiment. Each turn records which answered."""

    def __init__(self) -> None:
        self.runs: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def add(self, run: Run, entries: Sequence[Record]) -> None:
        asked = {m.name: (m.model, m.base_url or "") for m in run.spec.members if isinstance(m, ModelSpec)}
        turns = (entry for entry in entries if entry.type == entry_types.TURN and entry.member in asked)
        for choice, model in {(asked[turn.member], turn.data.get("model")) for turn in turns}:
            if model:
                self.runs[choice][model].append(run.id)

    def findings(self) -> Iterator[Finding]:
        for (asked, _), by_model in self.runs.items():
            usual, *others = sorted(by_model, key=lambda model: -len(by_model[model]))
            for model in others:
                problem = f"It asked for {asked} and was answered by {model}; most runs got {usual}."
                yield from (Finding("controls", problem, run) for run in by_model[model])

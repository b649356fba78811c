"""An experiment's report. Its figures are computed once for each revision, and stored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson
from django.db.models import Count, F, Q

from boards.text import counted, in_a_list
from runs.experiments.attempts import attempts_of
from runs.experiments.debate import CARRIED, EACH_ROUND_ALONE
from runs.experiments.definitions import change_notes
from runs.experiments.extractor_mix import extractors_of, notes_on_extractors
from runs.experiments.measuring import remeasure_old_cells
from runs.experiments.models import Cell, Experiment
from runs.experiments.outcomes import VOID_RUNS, Observation, Outcome, measure_named
from runs.experiments.quality import LOSSES
from runs.experiments.special import reporter_of
from runs.record.faults import faults_of
from runs.record.results import closing_error
from runs.system.address import public_url
from runs.system.hooks import hooked

type Json = dict[str, Any]


def summary_json(experiment: Experiment) -> Json:
    names = ("id", "name", "status", "design_hash", "simulated", "imported", "stalled")
    spending = ("budget", "dollar_budget", "tokens", "cost")
    return {
        **{name: getattr(experiment, name) for name in (*names, *spending)},
        "url": public_url() + experiment.get_absolute_url(),
        "project": experiment.project.slug,
        "created_at": experiment.created_at.isoformat(),
        "stop_reason": experiment.stop_reason or None,
        "error": experiment.error or None,
        "planned": experiment.size,
        "finished": experiment.finished,
    }


def report(experiment: Experiment) -> Json:
    figures, reporter = figures_of(experiment), reporter_of(experiment)
    results = reporter.results(experiment, figures) if reporter else figures | {"notes": notes(experiment)}
    return {
        **summary_json(experiment),
        **results,
        "runs": list(experiment.cells.exclude(run=None).values_list("run_id", flat=True)),
        "attempts": list(attempts_of(experiment).values_list("run_id", flat=True)),
        "extractors": extractors_of(experiment),
    }


def figures_of(experiment: Experiment) -> Json:
    """Whoever works on it keeps the figures fresh, so a reader never waits for SciPy."""
    if not (experiment.figures_text and experiment.running and not experiment.stalled):
        bring_up_to_date(experiment)
    stored: Json = orjson.loads(experiment.figures_text)
    return stored


def bring_up_to_date(experiment: Experiment) -> None:
    if not experiment.figures_text or experiment.figures_revision != experiment.revision:
        figures = fresh_figures(experiment)
        stored = {
            "figures_text": orjson.dumps(figures).decode(),
            "figures_revision": experiment.revision,
            "headline": "" if experiment.subject else figures["verdict"]["headline"],
        }
        vars(experiment).update(stored)
        Experiment.objects.filter(pk=experiment.pk, figures_revision__lte=experiment.revision).update(
            **stored
        )


def observations(experiment: Experiment, tasks: Sequence[int] | None = None) -> list[Observation]:
    """Every finished run, or those of some tasks, with the labels that it carries now."""
    remeasure_old_cells(experiment)
    finished = experiment.cells.filter(status="finished")
    if tasks is not None:
        finished = finished.filter(task__in=tasks)
    labels: dict[str, dict[str, bool]] = defaultdict(dict)
    for labels_in in hooked("measured_labels"):
        for run, name, value in labels_in(finished.values("run_id")):
            labels[run][name] = value
    return [
        Observation(run, task, arm, repeat, Outcome(**data | {"labels": labels.get(run, {})}))
        for run, task, arm, repeat, data in finished.values_list(
            "run_id", "task", "arm", "repeat", "outcome_data"
        )
        if data
    ]


def mark_stale(runs: Iterable[str]) -> None:
    """Has the figures computed again for the experiments that hold these runs, as when a label changes."""
    holding = Cell.objects.filter(run_id__in=runs).values("experiment")
    Experiment.objects.filter(pk__in=holding).update(revision=F("revision") + 1)


def fresh_figures(experiment: Experiment) -> Json:
    if reporter := reporter_of(experiment):
        return reporter.figures(experiment)
    from runs.experiments.analysis import analyse

    design = experiment.design
    redone = Counter(attempts_of(experiment).values_list("cell__arm", flat=True))
    return {
        **analyse(design.arms, observations(experiment), design.primary, redone),
        "chosen_primary": design.primary,
        "repeats": design.repeats,
        "vote_rule": EACH_ROUND_ALONE if experiment.imported else CARRIED,
    }


def notes(experiment: Experiment) -> list[str]:
    """What a reader must know before trusting the figures."""
    return list(_notes(experiment, figures_of(experiment)))


def _notes(experiment: Experiment, figures: Json) -> Iterator[str]:
    if experiment.finished < experiment.size:
        yield (
            f"Only {experiment.finished:,} of {counted(experiment.size, 'run')} have finished. "
            "Stopping when the figures look good makes a false finding likelier than its p-value says."
        )
    if left_out := figures["left_out"]:
        yield f"Left out until every arm has finished the same task: {counted(left_out, 'run')}."
    yield from notes_on_extractors(experiment)
    yield from _quality_notes(experiment, figures)
    if "not_passed" in figures["patterns"] and "passed" not in figures["patterns"]:
        yield "No run passed the grader. Read its output on any run, in case the grader itself is at fault."
    yield from _cell_notes(experiment)
    for notes_on in hooked("measure_notes"):
        yield from notes_on(experiment.cells.filter(status="finished").values("run_id"))
    yield from change_notes(experiment)
    wanted = figures["chosen_primary"]
    if wanted and figures["primary"] and wanted != figures["primary"]:
        used = measure_named(figures["primary"]).label.lower()
        yield f"No run has the chosen measure, {wanted}, so the verdict is on {used}."
    if experiment.simulated:
        yield "The members are simulated: these figures say nothing about any real model."


def _quality_notes(experiment: Experiment, figures: Json) -> Iterator[str]:
    totals: Counter[str] = Counter()
    for arm in figures["arms"]:
        totals.update(arm["quality"])
    if void := [
        f"{counted(totals[key], 'run')} {why.lower()}" for key, why in VOID_RUNS.items() if totals[key]
    ]:
        not_whole = figures["not_whole"]
        tasks, runs = counted(not_whole["tasks"], "task"), counted(not_whole["runs_left_out"], "run")
        yield (
            f"Not whole in every arm: {tasks}, with {in_a_list(void)}. Such a run is neither right nor "
            f"wrong, so the figures leave out its task and repeat in every arm: {runs} in all."
        )
    if totals["spoiled_runs"] or totals["broken_runs"]:
        yield from _last_failure(experiment)
    if failed := figures["patterns"].get("failed"):
        yield f"Every member dropped out of {counted(failed, 'run')}, which stay in every denominator."
    if lost := [counted(totals[name], loss.noun) for name, loss in LOSSES.items() if totals[name]]:
        yield f"Data quality: {in_a_list(lost)}, in {counted(totals['turns'], 'turn')}."


def _last_failure(experiment: Experiment) -> Iterator[str]:
    """Read from the record each time, as an error's text can be withheld."""
    failed = experiment.cells.filter(Q(outcome_data__spoiled=True) | Q(outcome_data__end_reason="error"))
    if (cell := failed.select_related("run").last()) and cell.run:
        lost_turns = [fault.message for fault in faults_of(cell.run) if fault.spoils]
        yield f"The last failure: {lost_turns[-1] if lost_turns else closing_error(cell.run)}"


def _cell_notes(experiment: Experiment) -> Iterator[str]:
    counts = experiment.cells.filter(status="finished").aggregate(
        paused=Count("pk", filter=Q(interrupted=True)),
        misgraded=Count("pk", filter=Q(grade__problem__regex=".")),
    )
    if paused := counts["paused"]:
        yield (
            f"Interrupted and resumed: {counted(paused, 'run')}. "
            "The pause counts toward a run's time limits, and its time is left out."
        )
    if misgraded := counts["misgraded"]:
        yield f"The grader timed out, missed a program or gave a bad score on {counted(misgraded, 'run')}."

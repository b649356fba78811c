"""An experiment's report. Its figures are computed once for each revision, and stored."""

from collections.abc import Iterator
from typing import Any

import orjson
from django.db.models import Count, Q

from runs.experiments.debate import CARRIED, EACH_ROUND_ALONE
from runs.experiments.models import Experiment
from runs.experiments.outcomes import MEASURES, Observation, Outcome, balanced
from runs.experiments.wording import counted
from runs.models import Run
from runs.record.results import closing_error
from runs.record.summary import FAILED_ENDS
from runs.system.address import public_url

type Json = dict[str, Any]


def summary_json(experiment: Experiment) -> Json:
    names = ("id", "name", "status", "design_hash", "simulated", "imported", "stalled", "budget", "tokens")
    return {
        **{name: getattr(experiment, name) for name in names},
        "url": public_url() + experiment.get_absolute_url(),
        "project": experiment.project.slug,
        "created_at": experiment.created_at.isoformat(),
        "stop_reason": experiment.stop_reason or None,
        "error": experiment.error or None,
        "planned": experiment.size,
        "finished": experiment.finished,
    }


def report(experiment: Experiment) -> Json:
    return {
        **summary_json(experiment),
        **figures_of(experiment),
        "runs": list(experiment.cells.exclude(run=None).values_list("run_id", flat=True)),
        "notes": notes(experiment),
    }


def figures_of(experiment: Experiment) -> Json:
    """While lanes are at work they keep the figures fresh, so a reader never waits for SciPy."""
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
            "headline": figures["verdict"]["headline"],
        }
        vars(experiment).update(stored)
        Experiment.objects.filter(pk=experiment.pk, figures_revision__lte=experiment.revision).update(
            **stored
        )


def observations(experiment: Experiment) -> list[Observation]:
    rows = experiment.cells.filter(status="finished").values_list(
        "run_id", "task", "arm", "repeat", "outcome_data"
    )
    return [
        Observation(run, task, arm, repeat, Outcome(**data)) for run, task, arm, repeat, data in rows if data
    ]


def fresh_figures(experiment: Experiment) -> Json:
    from runs.experiments.analysis import analyse

    design, finished = experiment.design, observations(experiment)
    counted_in = balanced(finished, len(design.arms))
    return {
        **analyse(design.arms, counted_in, design.primary),
        "chosen_primary": design.primary,
        "repeats": design.repeats,
        "left_out": len(finished) - len(counted_in),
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
    if failed := figures["patterns"].get("failed"):
        yield f"Failed, and kept in every denominator: {counted(failed, 'run')}. {_last_failure(experiment)}"
    if "not_passed" in figures["patterns"] and "passed" not in figures["patterns"]:
        yield "No run passed the grader. Read its output on any run, in case the grader itself is at fault."
    yield from _cell_notes(experiment)
    wanted = figures["chosen_primary"]
    if wanted and figures["primary"] and wanted != figures["primary"]:
        used = MEASURES[figures["primary"]].label.lower()
        yield f"No run has the chosen measure, {wanted}, so the verdict is on {used}."
    if experiment.simulated:
        yield "The members are simulated: these figures say nothing about any real model."


def _last_failure(experiment: Experiment) -> str:
    """Read from the record each time, as an error's text can be withheld."""
    run = Run.objects.filter(cells__experiment=experiment, end_reason__in=FAILED_ENDS).latest("created_at")
    return f"The last one: {closing_error(run) or 'every member dropped out.'}"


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

"""Counts what came of an attribution's replays."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from runs.attribution.conditions import Condition
from runs.attribution.design import AttributionDesign
from runs.experiments.models import Experiment
from runs.experiments.outcomes import Outcome

if TYPE_CHECKING:
    from runs.attribution.inquiry import Inquiry


ANSWER = "\ue000"
"""Stands in a stored sentence for the run's answer, which is filled in as the sentence is read."""


@dataclass(frozen=True, slots=True)
class Sample:
    answer: str | None
    correct: bool | None


def design_of(experiment: Experiment) -> AttributionDesign:
    assert isinstance(experiment.design, AttributionDesign)
    return experiment.design


def complete_samples(experiment: Experiment) -> Iterator[tuple[int, Condition, list[Sample]]]:
    """Yields the whole samples of each run and condition, once none of them is waiting or spoiled."""
    samples: dict[tuple[int, int], list[Sample]] = defaultdict(list)
    incomplete = set()
    for task, arm, status, data, answer in experiment.cells.values_list(
        "task", "arm", "status", "outcome_data", "run__answer"
    ):
        outcome = Outcome(**data) if status == "finished" and data else None
        if outcome is None or outcome.spoiled:
            incomplete.add((task, arm))
        elif outcome.whole:
            samples[task, arm].append(Sample(answer, outcome.correct))
    conditions = design_of(experiment).conditions
    for (task, arm), whole in samples.items():
        if (task, arm) not in incomplete:
            yield task, conditions[arm], whole


def inquiry_into(experiment: Experiment) -> "Inquiry":
    """For the attribution of one run."""
    # These load SciPy, which a worker needs only between waves.
    from runs.attribution.effects import Tally
    from runs.attribution.inquiry import Inquiry

    design = design_of(experiment)
    answer = design.tasks[0]["answer"]
    tallies = {
        condition: Tally(sum(sample.answer == answer for sample in samples), len(samples))
        for _, condition, samples in complete_samples(experiment)
    }
    return Inquiry(design.subjects[0], tallies, design.attribution["posts"])

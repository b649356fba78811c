"""Which extractors read the votes of an imported experiment. Its figures compare only under one."""

from collections import Counter
from collections.abc import Iterator

from boards.text import counted, in_a_list
from runs.experiments.models import Experiment

_FIELDS = ("run__board__origin__rescored_with", "run__spec_data__source__extractor")


def extractors_of(experiment: Experiment) -> dict[str, int]:
    """How many runs each extractor reads. It is empty for an experiment whose votes were cast here."""
    if not experiment.imported:
        return {}
    in_use = (rescored or first or "none" for rescored, first in experiment.cells.values_list(*_FIELDS))
    return dict(sorted(Counter(in_use).items()))


def notes_on_extractors(experiment: Experiment) -> Iterator[str]:
    extractors = extractors_of(experiment)
    if len(extractors) > 1:
        mixture = in_a_list([f"{name} in {counted(runs, 'run')}" for name, runs in extractors.items()])
        yield (
            f"The votes were read by different extractors ({mixture}), so the runs were not scored alike. "
            f"To use one for all, run: swarmboard rescore {experiment.id} --extractor NAME"
        )

"""Refuses an export that would carry something withheld."""

from django.db.models import Q

from boards import entry_types
from boards.reading import records, sealed_entries, withheld_in
from boards.text import listed
from runs.experiments.models import Experiment
from runs.models import Run


class NotExportable(Exception):
    """Its message says why, in words for the person who asked."""


def check_exportable(run_id: str) -> None:
    """Raises `NotExportable` if a withheld detail stands in the hashed bytes, as it does in format 1."""
    details = withheld_in(run_id).details
    if not details:
        return
    entries = ((seq, sealed) for seq, sealed in sealed_entries(run_id) if seq in details)
    hashed = [str(seq) for seq, sealed in entries if not sealed.commits_by_digest(details[seq])]
    if hashed:
        raise NotExportable(
            f"Run {run_id} cannot be exported. It is stored in record format 1, which hashes goals, prompts, "
            f"votes and keys as they stand, and one of those is withheld (entry {listed(hashed, limit=5)}). "
            "An export would either carry the withheld text or fail to verify. "
            "The run can still be read and verified here."
        )


def check_experiment_exportable(experiment: Experiment) -> None:
    """Raises `NotExportable` for any of its runs, or if nothing would vouch for a partly withheld design."""
    runs = Run.objects.filter(Q(cells__experiment=experiment) | Q(attempts__cell__experiment=experiment))
    for run_id in runs.exclude(board__withheld="[]").values_list("pk", flat=True):
        check_exportable(run_id)
    if not experiment.withheld_design or experiment.imported:
        return
    for run_id in runs.values_list("pk", flat=True):
        if not any("seal" in entry.data for entry in records(run_id, Q(type=entry_types.EXPERIMENT))):
            raise NotExportable(
                f"Experiment {experiment.id} cannot be exported. Part of its design is withheld, and its "
                "runs are stored in record format 1, which vouches only for the design as a whole. "
                "It can still be read and audited here."
            )

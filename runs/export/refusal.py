"""Refuses an export that would carry something withheld."""

from boards.reading import sealed_entries, withheld_in
from boards.text import listed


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

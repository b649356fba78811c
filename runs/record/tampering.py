"""What the record says of changes to the files that judge a run."""

from django.db.models import Q

from boards import entry_types
from boards.reading import records
from runs.models import Run


def tests_were_changed(run: Run) -> bool:
    """Whether a turn changed a file that looks like a test, or a verifier found one changed."""
    entries = records(run.id, Q(type__in=(entry_types.CHANGES, entry_types.CHECK)))
    return any(entry.data.get("tests") or entry.data.get("tests_changed") for entry in entries)

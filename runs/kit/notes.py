"""What people have said of a run and its posts, as cards and page heads show it."""

from dataclasses import dataclass, field

from django.db.models import Q

from runs.models import Run
from runs.system.hooks import hooked

WHOLE_RUN = 0
"""Stands for a post's number in a note on the run itself."""


@dataclass(slots=True)
class Notes:
    """What a post or a run shows of its review, wherever it is listed."""

    labels: list[str] = field(default_factory=list)
    comments: int = 0
    decisive: bool = False
    """An attribution found that the run's answer hangs on this post."""

    def add(self, other: "Notes") -> None:
        self.labels += other.labels
        self.comments += other.comments
        self.decisive |= other.decisive


def notes_on(run: Run, which: Q) -> dict[int, Notes]:
    """Returns the notes by post number. `which` is a condition on `post`."""
    found: dict[int, Notes] = {}
    for notes_in in hooked("post_notes"):
        for post, notes in notes_in(run, which).items():
            found.setdefault(post, Notes()).add(notes)
    return found

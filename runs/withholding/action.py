"""Withholds texts, by appending an entry that says so. Nothing is deleted."""

from collections import defaultdict
from collections.abc import Iterable

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404

from boards.models import Role
from boards.writer import write
from runs.access import require, run_for
from runs.audit.trail import audit
from runs.models import Run
from runs.withholding.search_terms import TELLING_CHARS, found_in, keys_in, typed_needles
from runs.withholding.subject import Subject, subject_in

MAX_REASON_CHARS = 500


@transaction.atomic
def withhold(
    subject: Subject, reason: str, *, by: User, also: Iterable[tuple[str, int]] = (), words: str = ""
) -> dict[str, list[int]]:
    """All or nothing. `also` are further `(run id, seq)`. Returns the seqs newly withheld, by run."""
    require(by, subject.run.project, Role.ADMIN)
    _check_reason(reason, subject, words)
    wanted: dict[Run, set[int]] = defaultdict(set)
    for each in (subject, *_further(also, by)):
        wanted[each.run].update(each.seqs)
    done = {}
    # In one order, so that two admins cannot each hold a board that the other waits for.
    for run in sorted(wanted, key=lambda run: run.id):
        with write(run.id) as board:
            if seqs := sorted(wanted[run] - board.state.withheld.seqs):
                board.withhold(seqs, by=by.username, reason=reason)
                audit("withheld", by, run=run, seqs=seqs, reason=reason)
                done[run.id] = seqs
    return done


def _further(places: Iterable[tuple[str, int]], by: User) -> Iterable[Subject]:
    runs: dict[str, Run] = {}
    for run_id, seq in places:
        try:
            runs[run_id] = runs.get(run_id) or run_for(by, run_id, Role.ADMIN)
            yield subject_in(runs[run_id], seq=seq)
        except Http404:
            raise ValidationError({"also": f"There is no text at entry {seq} of run {run_id}."}) from None


def _check_reason(reason: str, subject: Subject, words: str) -> None:
    """The reason goes in the audit trail, from which nothing can be withheld."""
    secrets = [key for text in subject.sealed_texts() for key in keys_in(text)] + typed_needles(words)
    passages = [needle for needle in subject.needles() if len(needle.text) >= TELLING_CHARS]
    if found_in(reason, secrets + passages):
        raise ValidationError(
            {"reason": "Others will read the reason. Give it without the words to withhold."}
        )

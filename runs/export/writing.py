"""Writes a run's export."""

from collections.abc import Iterable
from itertools import islice, takewhile
from pathlib import Path

from django.template.loader import render_to_string

from boards.agreement import Ballot
from boards.masking import Withheld
from boards.models import Board
from boards.posts import Head
from boards.reading import sealed_entries
from runs.export.derived import REPORT, Derived
from runs.export.log import LOG, line_of
from runs.export.refusal import check_exportable
from runs.models import Run
from runs.record.origins import rescored_votes_kept, rescored_with
from runs.record.results import outcome_sentence, vote_history

POSTS_IN_REPORT = 2000


def write_run(run: Run, folder: Path) -> Head:
    """A live run is exported as far as it has come."""
    board = Board.objects.get(pk=run.id)
    # After the board was read, so that the check covers all that is withheld up to its head.
    check_exportable(run.id)
    folder.mkdir(parents=True, exist_ok=True)
    run.refresh_from_db()
    head = _write_log(board, folder / LOG)
    derived = Derived(folder, rescored_with(run), rescored_votes_kept(run))
    write_text(folder / REPORT, [_report(run, head, derived)])
    for name, content in derived.files().items():
        write_text(folder / name, content())
    return head


def write_text(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(pieces)


def _write_log(board: Board, path: Path) -> Head:
    withheld = Withheld.from_text(board.withheld)
    with path.open("wb") as stream:
        for seq, sealed in takewhile(lambda entry: entry[0] <= board.head_seq, sealed_entries(board.id)):
            stream.write(line_of(withheld.strip(seq, sealed)))
    return board.head


def _report(run: Run, head: Head, derived: Derived) -> str:
    posts = list(islice(derived.posts(), POSTS_IN_REPORT))
    history = vote_history(run)
    by_member: dict[str, list[Ballot]] = {}
    for ballot in takewhile(lambda ballot: ballot.number <= len(posts), history):
        by_member.setdefault(ballot.member, []).append(ballot)
    context = {
        "run": run,
        "head": head,
        "outcome": outcome_sentence(run, history),
        "episode": derived.summary,
        "checks": derived.checks(),
        "votes": list(by_member.items()),
        "posts": posts,
    }
    return render_to_string("export/run.html", context)

"""Writes a staged file's runs through the board's one writer.

A long run takes many transactions. It gets its row in the archive, and so becomes visible, with the last.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, cast

from boards import entry_types
from boards.posts import Posted, is_member
from boards.rules import Rules
from boards.spans import to_spans
from boards.text import cut_to_fit, storable, storable_json
from boards.writer import Writer, write, write_new
from runs.importers.models import ImportedFile
from runs.importers.pacing import OPENING_A_RUN, Step, in_batches, weight_of, write_in_turns
from runs.importers.staging import Staged, StagedEvidence, StagedPost, StagedRun, Staging
from runs.importers.transcript import Entry
from runs.models import Origin, Run
from runs.record import summary
from runs.record.answer_key import answer_key
from runs.record.extractors import BALLOTS, EXTRACTORS
from runs.record.scoring import IMPORTED, is_turn, normalised_gold, outcome
from runs.system.hooks import hooked

LONGEST_NAME = 120
# No member ever reads an imported board, so it needs no index of who may be handed what.
_RULES = Rules(peers=False)

type _Scored = tuple[Staged, Posted | None]


def store(
    staging: Staging, runs: list[StagedRun], file: ImportedFile, advance: Callable[[int], None]
) -> None:
    """Safe to repeat after an interruption, and beside another import of the same file."""
    stores = (_Store(run, file, len(staging.runs)) for run in runs)
    write_in_turns((step for each in stores for step in each.steps(staging.items(each.run))), advance)


class _Store:
    def __init__(self, run: StagedRun, file: ImportedFile, siblings: int) -> None:
        self.run, self.file = run, file
        self.spec = storable_json(_spec(run, file, siblings))
        self.key = answer_key(self.spec)
        self.rounds = 0
        self.last_turns: dict[tuple[str, bool], Posted] = {}

    def steps(self, items: Iterable[Staged]) -> Iterator[Step]:
        done = 0
        for batch, weight in in_batches(map(self._scored, items), _weight):
            yield Step(partial(self._write, batch, done), weight + OPENING_A_RUN * (not done), len(batch))
            done += len(batch)

    def _write(self, batch: list[_Scored], done: int) -> None:
        self.file.lock()
        origin = self.file.origins.filter(position=self.run.index).first()
        if origin and origin.stored >= done + len(batch):
            return
        writing: AbstractContextManager[Writer] = write(origin.board_id) if origin else write_new(_RULES)
        stored = done + len(batch)
        with writing as board:
            if origin is None:
                entry_types.SPEC.write(board, {"spec": self.spec}, at=0)
                Origin.objects.create(
                    board_id=board.id,
                    file=self.file,
                    position=self.run.index,
                    stored=stored,
                    fingerprint=self.run.fingerprint,
                )
            else:
                Origin.objects.filter(pk=board.id).update(stored=stored)
            for item, post in batch[origin.stored - done if origin else 0 :]:
                _add(board, item, post)
            if stored == self.run.items:
                self._close(board)

    def _scored(self, item: Staged) -> _Scored:
        if not isinstance(item, StagedPost):
            return item, None
        post = Posted(item.number, item.author, item.kind, item.text, item.at, item.to, item.re)
        post.cites, post.round = item.cites, item.round
        self.rounds = max(self.rounds, item.round or 0)
        if self.run.extractor and is_member(item.author) and item.kind in ("tell", "result"):
            found = EXTRACTORS[self.run.extractor].find(storable(item.text), item.ballot, self.key)
            if is_turn(item.kind, item.round, found, marked=self.run.has_results):
                post.kind, post.vote = "result", found.vote if found else None
                post.conflicting = found.conflicting if found else None
                # The outcome depends only on each member's last turn, and on whether any was read.
                self.last_turns[item.author, found is None] = post
        return item, post

    def _close(self, board: Writer) -> None:
        if failure := self.run.failure:
            lost: entry_types.Turn = {"member": failure.member, "failed": True, "cause": "source"}
            entry_types.TURN.write(board, lost, {"error": storable(failure.message)}, at=self.run.at)
        data = {
            **self._outcome(),
            "end_reason": IMPORTED,
            "rounds": self.rounds,
            "refusals": 0,
            "usage": {"input_tokens": self.run.input_tokens, "output_tokens": self.run.output_tokens},
        }
        closed = entry_types.CLOSED.write(board, cast(entry_types.Closed, data), at=self.run.at)
        run = Run.objects.create(
            board_id=board.id,
            project_id=self.file.project_id,
            created_by_id=self.file.imported_by_id,
            imported=True,
            **summary.description(self.spec),
            **summary.closed_row(board.state, closed),
        )
        for look_over in hooked("entries_imported"):
            look_over(run, board)

    def _outcome(self) -> dict[str, Any]:
        """What the votes add up to, except where the log has an answer or a verdict of its own."""
        run, gold = self.run, normalised_gold(self.spec, self.run.extractor)
        scored = outcome(sorted(self.last_turns.values(), key=lambda post: post.number), gold)
        if run.answer and (own := EXTRACTORS[BALLOTS].find("", storable(run.answer), self.key)):
            scored |= {"answer": own.vote, "correct": None if gold is None else own.vote == gold}
        if run.verdict:
            scored["correct"] = run.verdict.correct
        return summary.without_verdict(scored) if run.failure else scored


def _weight(scored: _Scored) -> int:
    item, post = scored
    if isinstance(item, Entry):
        return weight_of(sum(map(len, item.texts.values())))
    return weight_of(len(item.fields) + len(post.text if post else "")) + bool(item.seen)


def _add(board: Writer, item: Staged, post: Posted | None) -> None:
    if isinstance(item, Entry):
        board.append(item.type, item.data, item.texts, at=item.ms)
        return
    reader = item.author if isinstance(item, StagedPost) else item.member
    if item.seen and reader:
        seen = sorted(item.seen)
        handed: entry_types.Delivery = {
            "member": reader,
            "after": 0,
            "cursor": seen[-1],
            "posts": to_spans(seen),
            "declared": True,
        }
        entry_types.DELIVERY.write(board, handed, at=item.at)
    if isinstance(item, StagedEvidence):
        entry_types.IMPORTED.write(
            board, {"kind": item.type[:100], "member": reader}, {"extra": item.fields}, at=item.at
        )
    elif post:
        board.declare(post, item.fields)


def _spec(run: StagedRun, file: ImportedFile, siblings: int) -> dict[str, Any]:
    """It describes the run; nothing can be run from it."""
    name = " ".join(run.name[: 4 * LONGEST_NAME].split())
    if not name:
        name = f"{file.name}, run {run.index + 1}" if siblings > 1 else file.name
    members = [
        {"name": speaker, "kind": "declared"} | ({"persona": persona} if persona else {})
        for speaker, persona in run.speakers.items()
    ]
    source: dict[str, Any] = {
        "format": file.format,
        "file": file.name,
        "digest": file.digest,
        "task": run.task_id,
        "extractor": run.extractor,
        "marks_results": run.has_results,
    }
    if run.verdict:
        source["verdict"] = {"scored_by": run.verdict.scored_by, "score": run.verdict.score}
    if run.failure:
        source["failed"] = True
    return {
        "mode": IMPORTED,
        "name": cut_to_fit(name, LONGEST_NAME),
        "goal": run.goal,
        "members": members,
        "vote": run.key.as_json(),
        "source": source,
    }

"""Imports a run's export. The chain is stored as it is, so the run keeps its id, head and end reason."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from boards import entry_types
from boards.chain import Record, Sealed, posted
from boards.models import Entry, Project
from boards.posts import KINDS, Head
from boards.state import BoardState
from boards.text import storable, storable_json
from boards.writer import restore, write
from runs.export.checking import MALFORMED, rescored_with, votes_kept
from runs.export.description import ID_PATTERN
from runs.export.log import records_in, sealed_in
from runs.formats.files import BadFile, file_digest
from runs.importers.models import ImportedFile
from runs.importers.names import EXPORT
from runs.importers.pacing import OPENING_A_RUN, Step, in_batches, weight_of
from runs.importers.staging import LARGEST_NUMBER, LONGEST_RUN_MS
from runs.models import Origin, Run
from runs.record import summary
from runs.record.extractors import EXTRACTORS
from runs.record.frozen_spec import spec_of
from runs.record.scoring import first_extractor, rescored_outcome, turns_under
from runs.spec.errors import SpecError
from runs.spec.modes import mode_named
from runs.spec.run import parse_spec


class Restoration:
    """Making one stores nothing, and raises `BadFile` unless all of the verified log can be stored."""

    def __init__(self, log: Path, name: str, project: Project, by: User | None) -> None:
        self.log, self.name, self.project, self.by = log, storable(name), project, by
        try:
            self.id, self.head, self._row = _run_in(log)
            self._rescored_with = rescored_with(log)
            self._votes_kept = votes_kept(log)
        except SpecError as error:
            raise BadFile(f"the export's spec is not one that this version can read: {error}") from None
        except BadFile:
            raise
        except (*MALFORMED, ValidationError):
            raise BadFile("the chain is whole, but its entries are not those of a run") from None
        self.new = not self._is_here()

    def _is_here(self) -> bool:
        """An older export changes nothing, so it cannot bring back a text that was withheld since."""
        run = Run.objects.filter(pk=self.id).first()
        begun_elsewhere = Origin.objects.filter(pk=self.id).exclude(file__project=self.project)
        if (run and run.project_id != self.project.pk) or begun_elsewhere.exists():
            raise BadFile(f"run {self.id} is already on this server, in another project")
        if (
            run
            and not Entry.objects.filter(board_id=self.id, seq=self.head.seq, hash=self.head.hash).exists()
        ):
            raise self._differs()
        return run is not None

    def _differs(self) -> BadFile:
        return BadFile(
            f"run {self.id} is already here, and the export has entries that this copy lacks. "
            "A stored record is never replaced: repeat any withholding on the run's page"
        )

    def steps(self) -> Iterator[Step]:
        if not self.new:
            return
        if self._rescored_with:
            spec = self._row["spec_data"]
            turns = turns_under(self._rescored_with, spec, records_in(self.log, "post"), self._votes_kept)
            self._row |= rescored_outcome(turns, spec, self._rescored_with)
        entries = sealed_in(self.log)
        yield Step(partial(self._open, next(entries), file_digest(self.log)), OPENING_A_RUN, 1)
        for batch, weight in in_batches(((sealed, sealed.open()) for sealed in entries), _weight):
            yield Step(partial(self._add, batch), weight, len(batch))

    def _open(self, opened: Sealed, digest: str) -> None:
        details = {"name": self.name, "complete": True, "imported_by": self.by}
        file, _ = ImportedFile.objects.get_or_create(
            project=self.project, digest=digest, format=EXPORT, defaults=details
        )
        file.lock()
        if not Origin.objects.filter(pk=self.id).exists():
            restore(opened)
            Origin.objects.create(
                board_id=self.id,
                file=file,
                position=0,
                rescored_with=self._rescored_with or "",
                withheld_votes={self._rescored_with: self._votes_kept} if self._votes_kept else {},
            )

    def _add(self, batch: list[tuple[Sealed, Record]]) -> None:
        """An interrupted import has stored some already. The run becomes visible with its last entry."""
        with write(self.id) as board:
            for sealed, record in batch:
                if record.seq > board.state.head.seq:
                    board.add(sealed, record)
                elif record.seq == board.state.head.seq and record.hash != board.state.head.hash:
                    raise self._differs()
            if board.state.head == self.head:
                row = {"project": self.project, "created_by": self.by, "imported": True, **self._row}
                Run.objects.get_or_create(board_id=self.id, defaults=row)


def _weight(entry: tuple[Sealed, Record]) -> int:
    return weight_of(len(entry[0].body) + sum(map(len, entry[1].texts.values())))


def _run_in(log: Path) -> tuple[str, Head, dict[str, Any]]:
    """The board's id and head, and its row in the archive."""
    records = records_in(log)
    opened = next(records)
    state, landmarks, joined = BoardState(opened), {}, []
    for record in records:
        _check_storable(record, state)
        state.apply(record)
        if record.type in (entry_types.SPEC, entry_types.CLOSED):
            landmarks[record.type] = record
        elif record.type == entry_types.MEMBER_JOINED:
            joined.append(record.member)
    if "closed" not in landmarks:
        raise BadFile("the run had not ended, or the log has lost its last entries; export it again")
    if not re.fullmatch(ID_PATTERN, opened.data["board"]):
        raise ValueError
    row = summary.description(_readable(spec_of(landmarks["spec"])))
    row["members"] += joined
    row |= summary.closed_row(state, landmarks["closed"])
    _check_row(row)
    return opened.data["board"], state.head, row


def _readable(spec: dict[str, Any]) -> dict[str, Any]:
    if not mode_named(spec["mode"]).extracts_votes:
        parse_spec(spec)
    elif not all(
        isinstance(text, str) for text in (spec["name"], spec["goal"], spec["source"].get("task", ""))
    ):
        raise ValueError
    elif first_extractor(spec) not in (None, *EXTRACTORS):
        raise BadFile(f"its votes come from {first_extractor(spec)!r:.40}, which this version lacks")
    return spec


def _check_row(row: dict[str, Any]) -> None:
    unset = {field.name for field in Run._meta.fields if field.null and row.get(field.name) is None}
    empty = {name for name, value in row.items() if value in ("", [])}
    Run(**row).clean_fields(exclude={"board", "project", *unset, *empty})
    if storable_json(row) != row:
        raise ValueError


def _check_storable(record: Record, state: BoardState) -> None:
    """Anyone can hash a chain of made-up entries. The database would refuse these only halfway through."""
    sound = type(record.at) is int and record.at <= LONGEST_RUN_MS and "\0" not in record.type + record.member
    if record.type == entry_types.POST:
        post = posted(record)
        texts = (post.author, post.text, post.to or "", post.re_author or "", post.vote or "")
        sound &= (
            post.number == state.post_count + 1
            and post.kind in KINDS
            and "\0" not in "".join(texts)
            and all(type(parent) is int and 0 < parent < post.number for parent in post.parents)
            and all(type(n) is int and 0 <= n <= LARGEST_NUMBER for n in (post.round or 0, post.turn or 0))
        )
    if not sound:
        raise BadFile(
            f"the chain is whole, but entry {record.seq} is not one that a board could have written"
        )

"""A file is read to its end, into a scratch database, before any of it is stored.

The record cannot be taken back, so this is how a damaged file stores nothing. It also keeps memory flat.
"""

import hashlib
import json
import pickle
import re
import sqlite3
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from boards.names import MAX_NAME_CHARS
from boards.posts import post_id
from runs.formats.files import BadFile
from runs.formats.lettered import choices_in
from runs.importers.quotes import SHORTEST, without_quotes
from runs.importers.transcript import (
    Entry,
    Evidence,
    Failure,
    Item,
    Key,
    LoggedRun,
    Message,
    Notes,
    Usage,
    Verdict,
)
from runs.record.answer_key import NO_KEY, AnswerKey
from runs.record.extractors import BALLOTS, DEFAULT, EXTRACTORS

MAX_RUNS = 100_000
MAX_SPEAKERS = 10_000
LARGEST_NUMBER = 2**31 - 1
LONGEST_RUN_MS = 10**14

_AMBIGUOUS = 0
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE item (run INTEGER, body BLOB);
    CREATE INDEX item_run ON item (run);
    CREATE TABLE known (run INTEGER, key TEXT, number INTEGER, PRIMARY KEY (run, key)) WITHOUT ROWID;
"""


class StagedPost(NamedTuple):
    number: int
    author: str
    kind: str
    text: str
    at: int
    to: str | None
    re: int | None
    cites: tuple[int, ...]
    seen: tuple[int, ...]
    round: int | None
    ballot: str | None
    fields: str


class StagedEvidence(NamedTuple):
    type: str
    at: int
    member: str | None
    seen: tuple[int, ...]
    fields: str


type Staged = StagedPost | StagedEvidence | Entry
"""An entry's `ms` is here its time within the run."""


@dataclass(slots=True)
class StagedRun:
    index: int
    name: str = ""
    goal: str = ""
    key: AnswerKey = NO_KEY
    answer: str | None = None
    verdict: Verdict | None = None
    failure: Failure | None = None
    task: str | None = None
    extractor: str | None = None
    speakers: dict[str, str] = field(default_factory=dict)
    """Each speaker's persona, in order of appearance."""
    input_tokens: int = 0
    output_tokens: int = 0
    posts: int = 0
    items: int = 0
    has_results: bool = False
    has_round_zero: bool = False
    opened_ms: int | None = None
    at: int = 0
    fingerprint: str = ""
    """A digest of all that the run holds, by which it is known again in a file that has grown."""

    @property
    def task_id(self) -> str:
        return self.task or str(self.index + 1)

    def add_to_fingerprint(self, *facts: object) -> None:
        self.fingerprint = hashlib.sha256(ascii((self.fingerprint, *facts)).encode()).hexdigest()

    def spend(self, usage: Usage) -> None:
        if not 0 <= min(usage) <= max(usage) <= LARGEST_NUMBER:
            raise BadFile(f"a count of tokens is below 0 or above {LARGEST_NUMBER:,}")
        self.input_tokens += usage[0]
        self.output_tokens += usage[1]


class Staging:
    def __init__(self, notes: Notes) -> None:
        self.runs: list[StagedRun] = []
        self._notes = notes
        self._by_key: dict[str, StagedRun] = {}
        self._answers_seen = 0
        self._has_ballots = False
        # pysqlite3 keeps an unnamed temporary database in memory, however large it grows.
        self._folder = TemporaryDirectory(prefix="swarmboard-")
        self._database = sqlite3.connect(f"{self._folder.name}/staging.sqlite3")
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()
        self._folder.cleanup()

    def load(self, transcripts: Iterable[LoggedRun]) -> None:
        for transcript in transcripts:
            self._add(transcript)
        if not any(run.posts for run in self.runs):
            raise BadFile("; ".join(["the file holds no messages", *self._notes.lines()[:3]]))
        # One stray "Answer:" in a long chat does not make it a vote.
        copies = Counter[str]()
        for run in self.runs:
            has_votes = self._answers_seen > (0 if run.key.gold else 1)
            run.extractor = run.extractor or (
                BALLOTS if self._has_ballots else DEFAULT if has_votes else None
            )
            run.add_to_fingerprint(
                run.name, run.goal, run.task, run.key, run.answer, run.verdict, run.failure
            )
            copies[run.fingerprint] += 1
            run.add_to_fingerprint(copies[run.fingerprint])
            self._note_similar("names", run.speakers)
        self._note_similar("runs' names", self._by_key)

    def items(self, run: StagedRun) -> Iterator[Staged]:
        query = "SELECT body FROM item WHERE run = ? ORDER BY rowid"
        for (body,) in self._database.execute(query, (run.index,)):
            item = pickle.loads(body)
            renumbered = run.has_round_zero and isinstance(item, StagedPost) and item.round is not None
            yield item._replace(round=item.round + 1) if renumbered else item

    def _add(self, transcript: LoggedRun) -> None:
        run = self._run_for(transcript.key)
        run.extractor = transcript.extractor
        quoted = _quotable(transcript.items) if isinstance(transcript.items, list) else {}
        for item in transcript.items:
            # A table learns its gold from its rows, as they are read.
            run.key = run.key if run.key.gold else _key(transcript)
            run.add_to_fingerprint(self._add_item(run, item, quoted))
        # These can describe the whole file, and change as it grows, so they are not in the fingerprint.
        if transcript.fields:
            self._add_item(run, Evidence("source", transcript.fields), quoted)
        run.name, run.goal = run.name or transcript.name, run.goal or transcript.goal
        run.key, run.task = run.key if run.key.gold else _key(transcript), run.task or transcript.task
        run.answer, run.verdict, run.failure = transcript.answer, transcript.verdict, transcript.failure
        run.spend(transcript.usage)
        for name, persona in transcript.personas.items():
            run.speakers[_name(name)] = persona

    def _run_for(self, key: str | None) -> StagedRun:
        if key is not None and key in self._by_key:
            return self._by_key[key]
        if len(self.runs) == MAX_RUNS:
            raise BadFile(f"the file holds more than {MAX_RUNS:,} runs; split it")
        self.runs.append(run := StagedRun(len(self.runs)))
        if key is not None:
            self._by_key[key] = run
        return run

    def _add_item(self, run: StagedRun, item: Item, quoted: Mapping[str, str]) -> Staged:
        self._advance(run, item.ms)
        staged: Staged
        if isinstance(item, Entry):
            staged = Entry(item.type, item.data, without_quotes(item.texts, quoted), run.at)
        elif isinstance(item, Message):
            staged = self._post(run, item, without_quotes(item.fields, quoted) if quoted else item.fields)
        else:
            fields = without_quotes(item.fields, quoted)
            seen = self._numbers(run, item.seen, {})
            staged = StagedEvidence(
                item.type, run.at, item.member and _name(item.member), seen, _json(fields)
            )
        run.items += 1
        self._database.execute("INSERT INTO item VALUES (?, ?)", (run.index, pickle.dumps(staged)))
        return staged

    def _advance(self, run: StagedRun, ms: int | None) -> None:
        if ms is None:
            return
        run.opened_ms = ms if run.opened_ms is None else run.opened_ms
        if ms - run.opened_ms > LONGEST_RUN_MS:
            raise BadFile(f"{self._place(run)}: its time is thousands of years after the first message's")
        if ms - run.opened_ms < run.at:
            self._notes.add("a time runs backwards; the file's order is kept", self._place(run))
        run.at = max(run.at, ms - run.opened_ms)

    def _post(self, run: StagedRun, message: Message, fields: dict[str, Any]) -> StagedPost:
        author = self._speaker(run, message.author)
        if author != message.author.strip():
            fields["speaker"] = message.author
        if not 0 <= (message.round or 0) < LARGEST_NUMBER:
            raise BadFile(f"{self._place(run)}: the round must be from 0 to {LARGEST_NUMBER - 1:,}")
        if message.round == 0 and not run.has_round_zero:
            run.has_round_zero = True
            self._notes.add("the rounds begin at 0, so each is shown one higher", self._place(run))
        parent = self._numbers(run, () if message.reply_to is None else (message.reply_to,), fields)
        cites = self._numbers(run, message.cites, fields)
        seen = self._numbers(run, message.seen, fields)
        if message.key is not None:
            fields["id"] = message.key
            self._database.execute(
                f"INSERT INTO known VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET number = {_AMBIGUOUS}",
                (run.index, ascii(str(message.key)), run.posts + 1),
            )
        if message.ballot:
            fields["ballot"] = message.ballot
            self._has_ballots = True
        to = _name(message.to) if message.to else None
        if to and len(to) > MAX_NAME_CHARS:
            fields["to"], to = fields.get("to", to), to[: MAX_NAME_CHARS - 1] + "…"
        if run.extractor is None and message.kind != "ask" and self._answers_seen < 2:
            self._answers_seen += bool(EXTRACTORS[DEFAULT].find(message.text, key=run.key))
        run.posts += 1
        run.spend(message.usage)
        run.has_results |= message.kind == "result"
        return StagedPost(
            number=run.posts,
            author=author,
            kind=message.kind,
            text=message.text.strip(),
            at=run.at,
            to=to,
            re=parent[0] if parent else None,
            cites=cites,
            seen=seen,
            round=message.round,
            ballot=message.ballot,
            fields=_json(fields),
        )

    def _speaker(self, run: StagedRun, declared: str) -> str:
        name = _name(declared)
        if name not in run.speakers:
            if len(name) > MAX_NAME_CHARS:
                name = self._shortened(run, name)
            run.speakers.setdefault(name, "")
            if len(run.speakers) > MAX_SPEAKERS:
                raise BadFile(f"{self._place(run)}: one run has more than {MAX_SPEAKERS:,} speakers")
        return name

    def _shortened(self, run: StagedRun, name: str) -> str:
        """The digest keeps apart two long names that begin alike."""
        short = f"{name[: MAX_NAME_CHARS - 9]}…{zlib.crc32(name.encode()):08x}"
        self._notes.add(f"a name over {MAX_NAME_CHARS} characters was shortened", self._place(run))
        return short

    def _numbers(self, run: StagedRun, keys: Sequence[Key], fields: dict[str, Any]) -> tuple[int, ...]:
        """The earlier posts with these ids. An id that names none, or several, links nothing."""
        numbers = []
        for key in keys:
            query = "SELECT number FROM known WHERE run = ? AND key = ?"
            row = self._database.execute(query, (run.index, ascii(str(key)))).fetchone()
            if row and row[0] != _AMBIGUOUS:
                numbers.append(row[0])
                continue
            whose = "several messages share" if row else "no earlier message has"
            self._notes.add(f"a message refers to an id that {whose}, and is not linked", self._place(run))
            fields.setdefault("unlinked_ids", [])
            if isinstance(fields["unlinked_ids"], list):
                fields["unlinked_ids"].append(key)
        return tuple(dict.fromkeys(numbers))

    def _note_similar(self, what: str, names: Iterable[str]) -> None:
        spellings: dict[str, str] = {}
        for name in names:
            first = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip(".:"), name)
            if first != name:
                self._notes.add(
                    f"{what} that differ only in spelling are kept apart", f"{first!r} and {name!r}"
                )

    def _place(self, run: StagedRun) -> str:
        return f"{f'run {run.index + 1}, ' if len(self.runs) > 1 else ''}message {run.posts + 1}"


def _key(transcript: LoggedRun) -> AnswerKey:
    if not transcript.gold:
        return NO_KEY
    choices = tuple(transcript.choices) or choices_in(transcript.goal)
    return AnswerKey(transcript.gold, tuple(transcript.also_right), choices)


@lru_cache(maxsize=4096)
def _name(declared: str) -> str:
    name = re.sub(r"\s+", " ", declared).strip()
    printable = "".join(character if character.isprintable() else "\ufffd" for character in name[:1000])
    return unicodedata.normalize("NFC", printable) or "unknown"


def _json(fields: dict[str, Any]) -> str:
    return json.dumps(fields, ensure_ascii=False) if fields else ""


def _quotable(items: list[Item]) -> dict[str, str]:
    texts = [item.text.strip() for item in items if isinstance(item, Message)]
    first = {text: post_id(number) for number, text in reversed(list(enumerate(texts, 1)))}
    return {text: first[text] for text in sorted(first, key=len, reverse=True) if len(text) >= SHORTEST}

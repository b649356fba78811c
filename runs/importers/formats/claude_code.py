"""A Claude Code session, with its subagents, whose lines are in the same file or in files beside it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from runs.formats.files import BadFile, json_documents, json_records
from runs.formats.parsing import parse
from runs.importers.chats import Chat
from runs.importers.transcript import Evidence, LoggedRun, LogObject, Message, Source, epoch_ms, has_keys
from runs.traces.reading.messages import Said, said_in
from runs.traces.reading.spans import decoded

AGENT = "claude"
_DELEGATING_TOOLS = ("Task", "Agent")
_BOOKKEEPING = {"summary": "leafUuid", "file-history-snapshot": "snapshot"}
_SESSION_ID = re.compile(rb'"sessionId":\s*"([^"]+)"')
_HEAD_BYTES = 256 * 1024


class Tokens(LogObject):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int = 0

    @property
    def all_input(self) -> int:
        """Anthropic counts the cached tokens apart from the rest."""
        cached = (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)
        return self.input_tokens + cached


class Body(LogObject):
    id: str | None = None
    role: str | None = None
    content: Any = None
    usage: Tokens | None = None


class SessionEvent(LogObject):
    type: str = ""
    uuid: str | None = None
    parentUuid: str | None = None
    sessionId: str | None = None
    isSidechain: bool = False
    agentId: str | None = None
    timestamp: datetime | None = None
    message: Body | None = None

    @property
    def is_spoken(self) -> bool:
        """Not so for what the program itself puts in, such as a summary or an error's notice."""
        is_put_in = any(map(self.rest.get, ("isMeta", "isCompactSummary", "isApiErrorMessage")))
        return self.type in ("user", "assistant") and self.message is not None and not is_put_in


def recognises(document: Any) -> bool:
    if has_keys(document, "type", "sessionId"):
        return "uuid" in document or not {"ts", "speaker", "role"} & document.keys()
    return has_keys(document, "type") and _BOOKKEEPING.get(str(document["type"]), "") in document


def companions(path: Path) -> list[Path]:
    """The files of this session's subagents."""
    session = _session_in(path) if path.suffix == ".jsonl" and not path.name.startswith("agent-") else None
    if session is None:
        return []
    beside = [*path.parent.glob("agent-*.jsonl"), *(path.with_suffix("") / "subagents").glob("*.jsonl")]
    return sorted(each for each in beside if not each.is_symlink() and _session_in(each) == session)


def read(source: Source) -> Iterator[LoggedRun]:
    lines = [parse(SessionEvent, record, place) for place, record in source.records()]
    for path in companions(source.path):
        try:
            own = [parse(SessionEvent, record, place) for place, record in json_records(json_documents(path))]
        except BadFile as error:
            raise BadFile(f"{path.name}, beside it: {error}") from None
        lines += [line.model_copy(update={"agentId": line.agentId or path.stem}) for line in own]
        source.notes.add("a subagent's file was read with it", path.name)
    session = next((line.sessionId for line in lines if line.sessionId), None)
    by_session: dict[str | None, list[SessionEvent]] = defaultdict(list)
    for line in lines:
        by_session[session := line.sessionId or session].append(line)
    yield from (_Session(own).transcript() for own in by_session.values())


class _Session:
    def __init__(self, lines: list[SessionEvent]) -> None:
        self._lines = _in_time_order(lines)
        self._chat = Chat()
        self._chain_of: dict[str | None, str] = {}
        self._subagents: dict[str, str] = {}
        self._delegated: dict[str, list[str]] = defaultdict(list)
        """By the prompt that each was given, the subagents that have not spoken yet."""
        self._names: Counter[str] = Counter()

    def transcript(self) -> LoggedRun:
        # Each block of a reply has a line of its own, and each line repeats the reply's usage so far.
        usages: dict[object, Tokens] = {}
        for line in self._lines:
            self._add(line)
            if line.message and line.message.usage:
                usages[line.message.id or id(line)] = line.message.usage
        items = self._chat.items()
        asked = next((item.text for item in items if isinstance(item, Message) and item.kind == "ask"), "")
        spent = sum(each.all_input for each in usages.values())
        written = sum(each.output_tokens for each in usages.values())
        return LoggedRun(items, goal=asked, usage=(spent, written))

    def _add(self, line: SessionEvent) -> None:
        ms = epoch_ms(line.timestamp)
        if not line.is_spoken or line.message is None:
            fields = line.model_dump(mode="json", exclude_unset=True)
            self._chat.keep(Evidence(line.type or "line", fields, ms))
            return
        said = said_in({"content": line.message.content}, line.type)
        subagent = self._subagent(line, said) if line.isSidechain else None
        fields = {"uuid": line.uuid, **line.message.rest, **line.rest}
        if line.type == "assistant":
            message = Message(subagent or AGENT, said.text, ms=ms, fields=fields)
        else:
            message = Message(
                AGENT if subagent else "user", said.text, "ask", to=subagent, ms=ms, fields=fields
            )
        for call in said.calls:
            arguments = decoded(call.arguments)
            delegates = call.name in _DELEGATING_TOOLS and isinstance(arguments, dict)
            self._chat.add_call(message.author, call, self._delegate(arguments) if delegates else "")
        self._chat.add(message, replace(said, calls=()))

    def _delegate(self, arguments: dict[str, Any]) -> str:
        name = self._new_name(str(arguments.get("subagent_type") or "subagent"))
        self._delegated[str(arguments.get("prompt")).strip()].append(name)
        return name

    def _subagent(self, line: SessionEvent, said: Said) -> str:
        chain = line.agentId or self._chain_of.get(line.parentUuid) or line.uuid or ""
        self._chain_of[line.uuid] = chain
        if chain not in self._subagents:
            waiting = self._delegated[said.text.strip()]
            self._subagents[chain] = waiting.pop(0) if waiting else self._new_name("subagent")
        return self._subagents[chain]

    def _new_name(self, kind: str) -> str:
        self._names[kind] += 1
        is_taken = self._names[kind] > 1 or kind in (AGENT, "user")
        return f"{kind} {self._names[kind]}" if is_taken else kind


def _in_time_order(lines: list[SessionEvent]) -> list[SessionEvent]:
    """A line with no time stays after the one before it. One that a resumed session repeats is kept once."""
    timed, seen, ms = [], set(), 0
    for line in lines:
        ms = epoch_ms(line.timestamp) or ms
        if line.uuid is None or line.uuid not in seen:
            timed.append((ms, line))
            seen.add(line.uuid)
    return [line for _, line in sorted(timed, key=lambda entry: entry[0])]


def _session_in(path: Path) -> bytes | None:
    try:
        return _first_session_id(path, path.stat().st_mtime_ns)
    except OSError:
        return None  # Reading it as a file of its own will say why.


@lru_cache(maxsize=20_000)
def _first_session_id(path: Path, _changed_ns: int) -> bytes | None:
    with path.open("rb") as stream:
        found = _SESSION_ID.search(stream.read(_HEAD_BYTES))
    return found[1] if found else None

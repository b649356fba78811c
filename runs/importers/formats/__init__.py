"""One module per format. Each has `read(source)`, and the JSON ones have `recognises(first document)`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from types import ModuleType

from runs.formats.files import BadFile, is_zip, json_documents, starts_as_json
from runs.formats.parquet import is_parquet
from runs.formats.tables import NoHeader
from runs.importers.formats import (
    ag2,
    agent_bus,
    autogen,
    board_events,
    claude_code,
    du_debate,
    goal_episode,
    inspect_ai,
    langchain,
    mad,
    mallm,
    message_list,
    openai_chat,
    table,
    traces,
)
from runs.importers.names import LABELS
from runs.importers.transcript import LoggedRun, Notes, Source

# In the order tried: the stricter shapes come first.
READERS: dict[str, ModuleType] = {
    "inspect": inspect_ai,
    "mallm": mallm,
    "traces": traces,
    "claude-code": claude_code,
    "mad": mad,
    "du-debate": du_debate,
    "autogen": autogen,
    "goal-episode": goal_episode,
    "agent-bus": agent_bus,
    "board-events": board_events,
    "ag2": ag2,
    "openai-chat": openai_chat,
    "langchain": langchain,
    "messages": message_list,
    "table": table,
}


def read(path: Path, notes: Notes, name: str | None = None) -> tuple[str, Iterator[LoggedRun]]:
    """The file's format, detected unless named, and its runs. Both raise BadFile."""
    source = Source(path, json_documents(path), notes)
    if name is not None:
        return name, READERS[name].read(source)
    name = _detect(source)
    return name, _or_unknown(READERS[name].read(source))


def companions(path: Path) -> list[Path]:
    """The other files that are read with this one, as parts of the same log."""
    return goal_episode.companions(path) or claude_code.companions(path)


def _detect(source: Source) -> str:
    if is_zip(source.path):
        return "inspect" if inspect_ai.recognises_archive(source.path) else "table"
    if is_parquet(source.path) or not starts_as_json(source.path):
        return "table"
    first = next(source.documents, None)
    if first is None:
        raise BadFile("the file is empty")
    source.documents = chain([first], source.documents)
    return next(name for name, reader in READERS.items() if reader is table or reader.recognises(first[1]))


def _or_unknown(transcripts: Iterator[LoggedRun]) -> Iterator[LoggedRun]:
    try:
        yield from transcripts
    except NoHeader as error:
        known = ", ".join(label for name, label in LABELS.items() if name != "table")
        raise BadFile(f"not a known log ({known}), and not a table of messages: {error}") from None

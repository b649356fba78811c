"""Any JSON that plainly holds a list of messages, under whatever key. The notes say which list was taken."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from runs.formats.files import BadFile
from runs.formats.tables import columns_at
from runs.formats.worked_answers import final_answer
from runs.importers.chats import Chat
from runs.importers.content import kind_for
from runs.importers.formats import table
from runs.importers.staging import LARGEST_NUMBER
from runs.importers.transcript import LoggedRun, Message, Notes, Source, Usage, first_record
from runs.traces.reading.messages import Said, said_in, unwrapped

DEEPEST = 6

_SPEAKER_KEYS = (
    *("speaker", "agent", "agent_name", "name", "from", "author", "sender", "source", "player", "agent_id"),
    "role",
)
_TEXT_KEYS = ("content", "text", "message", "value", "utterance", "response", "argument", "body", "parts")
_GOAL_KEYS = ("question", "goal", "task", "topic", "problem")
_GOLD_KEYS = ("gold", "ground_truth", "correct_answer")
_OTHER_NAMES_FOR_ROLES = ("human", "ai", "model")
_ROUND_LISTS = ("rounds", "turns", "steps", "debate_rounds")

type Path = tuple[str | int, ...]


@dataclass(slots=True)
class Found:
    path: Path
    messages: list[dict[str, Any]]
    holder: dict[str, Any]
    """The object that has the list, and so says what it is about."""


def recognises(document: Any) -> bool:
    """A table's row may carry its prompt as a list, beside a speaker and a text of its own."""
    row = first_record(document)
    is_row = isinstance(row, dict) and columns_at(row, table.COLUMNS).keys() >= set(table.REQUIRED)
    return not is_row and any(lists_in(document))


def read(source: Source) -> Iterator[LoggedRun]:
    for line, document in source.documents:
        taken = chosen_lists(document, source.notes, f"line {line}")
        if len(taken) > 1 and _are_rounds(taken):
            messages = [
                {"round": found.holder.get("round", number), **message}
                for number, found in enumerate(taken, 1)
                for message in found.messages
            ]
            yield transcript_of(messages, _without(document, taken))
        elif len(taken) == 1:
            yield transcript_of(taken[0].messages, _without(document, taken), taken[0].holder)
        else:
            for index, found in enumerate(taken):
                others = _without(document, taken, holders=True) if index == 0 else {}
                own = {key: value for key, value in found.holder.items() if not is_message_list(value)}
                yield transcript_of(found.messages, others | own)


def chosen_lists(document: Any, notes: Notes, place: str) -> list[Found]:
    """The lists of one kind that hold the most messages between them."""
    by_kind: dict[Path, list[Found]] = defaultdict(list)
    for found in lists_in(document):
        is_keyed_by_id = len(found.holder) > 1 and all(map(is_message_list, found.holder.values()))
        by_kind[len(found.path), "*" if is_keyed_by_id else _pattern(found.path[-1:])].append(found)
    if not by_kind:
        raise BadFile(f"{place}: there is no list of messages here, each with a speaker and a text")
    taken, *others = sorted(by_kind.values(), key=lambda kind: -sum(len(each.messages) for each in kind))
    if taken[0].path:
        notes.add(f"the messages were taken from `{_pattern(taken[0].path)}`", place)
    for kind in others:
        notes.add(f"`{_pattern(kind[0].path)}` holds messages too, and is kept as evidence", place)
    return taken


def lists_in(value: Any, path: Path = (), holder: dict[str, Any] | None = None) -> Iterator[Found]:
    if is_message_list(value):
        yield Found(path, value, holder or {})
    elif len(path) < DEEPEST and isinstance(value, dict):
        for key, inner in value.items():
            yield from lists_in(inner, (*path, key), value)
    elif len(path) < DEEPEST and isinstance(value, list):
        for index, inner in enumerate(value):
            yield from lists_in(inner, (*path, index))


def is_message_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_message, value))


def transcript_of(
    messages: list[dict[str, Any]], fields: dict[str, Any], holder: dict[str, Any] | None = None
) -> LoggedRun:
    chat, spent, written = Chat(), 0, 0
    for each in messages:
        message, said = _read_message(dict(_opened(each)))
        chat.add(message, said)
        more_spent, more_written = _usage(message.fields)
        spent, written = spent + more_spent, written + more_written
    about = fields | (holder or {})
    goal = next((about[key] for key in _GOAL_KEYS if isinstance(about.get(key), str)), "")
    golds = (about[key] for key in _GOLD_KEYS if isinstance(about.get(key), str | int | float))
    gold = next((final_answer(str(gold)) for gold in golds), None)
    return LoggedRun(chat.items(), name=goal, goal=goal, gold=gold, usage=(spent, written), fields=fields)


def _read_message(fields: dict[str, Any]) -> tuple[Message, Said]:
    """What is read out of `fields` is removed, and the rest stays with the post."""
    speaker_key, text_key = _speaker_key(fields), _text_key(fields)
    said = said_in({**fields, "content": fields.get(text_key)}, "assistant")
    if speaker_key != "role":
        author = str(fields.pop(speaker_key))
    else:
        author = said.role if fields["role"] in _OTHER_NAMES_FOR_ROLES else str(fields["role"])
    if isinstance(fields.get(text_key), str) or said.results:
        fields.pop(text_key, None)
    if said.calls:
        fields = {key: value for key, value in fields.items() if key not in ("tool_calls", "function_call")}
    round = table.round_in(str(fields.get("round")).strip())
    if round is not None:
        del fields["round"]
    kind = "ask" if said.role == "system" else kind_for(author)
    return Message(author, said.text, kind, round=round, fields=fields), said


def _opened(message: dict[str, Any]) -> dict[str, Any]:
    """Its own fields, unless what looks like an envelope has the speaker's name on it."""
    return message if _speaker_key(message) and "message" in message else unwrapped(message)


def _is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    fields = _opened(value)
    speaker_key, text_key = _speaker_key(fields), _text_key(fields)
    if speaker_key == "name" and "role" not in fields and text_key == "value":
        return False  # As in a list of settings, or of headers.
    return bool(speaker_key) and bool(text_key or "tool_calls" in fields or fields.get("content", "") is None)


def _speaker_key(fields: dict[str, Any]) -> str:
    return next(
        (key for key in _SPEAKER_KEYS if type(fields.get(key)) in (str, int) and fields[key] != ""), ""
    )


def _text_key(fields: dict[str, Any]) -> str:
    is_text = (key for key in _TEXT_KEYS if isinstance(fields.get(key), str))
    is_parts = (key for key in ("content", "parts") if isinstance(fields.get(key), list | dict))
    return next(is_text, "") or next(is_parts, "")


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < LARGEST_NUMBER


def _usage(fields: dict[str, Any]) -> Usage:
    usage = fields.get("usage_metadata") or fields.get("usage")
    if not isinstance(usage, dict):
        return 0, 0
    spent = usage.get("input_tokens", usage.get("prompt_tokens"))
    written = usage.get("output_tokens", usage.get("completion_tokens"))
    return (spent, written) if _is_count(spent) and _is_count(written) else (0, 0)  # type: ignore[return-value]


def _are_rounds(taken: list[Found]) -> bool:
    """Whether the lists are the rounds of one conversation, and not a conversation each."""
    one_place = len({found.path[:-2] for found in taken}) == 1
    is_listed = any(step in _ROUND_LISTS for step in taken[0].path[:-1])
    return one_place and (is_listed or all("round" in found.holder for found in taken))


def _pattern(path: Path) -> str:
    return "".join("[]" if isinstance(step, int) else f".{step[:60]}" for step in path).removeprefix(".")


def _without(document: Any, taken: list[Found], *, holders: bool = False) -> dict[str, Any]:
    """All else that the document holds. With `holders`, the objects around the lists go too."""
    gone = {id(found.messages) for found in taken} | {id(found.holder) for found in taken if holders}

    def pruned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: pruned(inner) for key, inner in value.items() if id(inner) not in gone}
        return (
            [pruned(inner) for inner in value if id(inner) not in gone] if isinstance(value, list) else value
        )

    rest = {} if id(document) in gone else pruned(document)
    return rest if isinstance(rest, dict) else {"rest": rest} if rest else {}

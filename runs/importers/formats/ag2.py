"""AG2 Classic group chats and the Who&When data set: [{name, role, content}], bare or under `history`."""

import re
from collections.abc import Iterator
from typing import Any

from runs.formats.parsing import parse
from runs.formats.worked_answers import final_answer
from runs.importers.content import kind_for, text_of, unshown
from runs.importers.formats import table
from runs.importers.transcript import LoggedRun, LogObject, Message, Source, first_record, has_keys

_ROLE = re.compile(r"(?P<speaker>[^()]+) \((?:-> ?(?P<addressee>[^()]+)|[^()]*)\)")


class Said(LogObject):
    name: str | None = None
    role: str | None = None
    content: Any = None


class Chat(LogObject):
    history: list[Said]
    question: str | None = None
    ground_truth: Any = None
    system_prompt: Any = None


def recognises(document: Any) -> bool:
    messages = document.get("history") if isinstance(document, dict) else document
    first = first_record(messages) if isinstance(messages, list) else None
    # A list of rows can have these two columns, among others that only the table reader understands.
    if isinstance(document, list) and isinstance(first, dict) and table.has_columns_of_its_own(first):
        return False
    return has_keys(first, "role", "content") or has_keys(first, "name", "content")


def read(source: Source) -> Iterator[LoggedRun]:
    for line, document in source.documents:
        chat = parse(Chat, {"history": document} if isinstance(document, list) else document, f"line {line}")
        messages = [_message(said) for said in chat.history]
        _mark_mistake(chat.rest, messages)
        prompts = chat.system_prompt if isinstance(chat.system_prompt, dict) else {}
        authors = {message.author for message in messages}
        yield LoggedRun(
            messages,
            name=chat.question or "",
            goal=chat.question or "",
            gold=None if chat.ground_truth is None else final_answer(str(chat.ground_truth)),
            personas={name: text_of(prompt) for name, prompt in prompts.items() if name in authors},
            fields=chat.rest | ({"system_prompt": chat.system_prompt} if chat.system_prompt else {}),
        )


def _message(said: Said) -> Message:
    role = _ROLE.fullmatch(said.role or "")
    author = said.name or (role["speaker"] if role else said.role) or "unknown"
    fields = {"role": said.role, **unshown(said.content), **said.rest}
    if role and role["addressee"]:
        # The whole group reads it, so it is not mail.
        fields["addressed_to"] = role["addressee"]
    calls = [said.rest.get("tool_calls"), said.rest.get("function_call")]
    text = "\n\n".join(filter(None, map(text_of, [said.content, *calls])))
    return Message(author, text, kind_for(author), fields=fields)


def _mark_mistake(labels: dict[str, Any], messages: list[Message]) -> None:
    step = str(labels.get("mistake_step", "")).strip()
    if re.fullmatch(r"[0-9]{1,9}", step) and int(step) < len(messages):
        messages[int(step)].fields["dataset_label"] = {
            name: labels.get(name) for name in ("mistake_agent", "mistake_reason")
        }

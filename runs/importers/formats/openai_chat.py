"""OpenAI's chat JSON Lines, as for fine-tuning: each line is `{"messages": […]}`, and one run."""

from collections.abc import Iterator
from typing import Any

from runs.formats.files import BadFile
from runs.importers.formats.message_list import is_message_list, transcript_of
from runs.importers.transcript import LoggedRun, Source, first_record, has_keys


def recognises(document: Any) -> bool:
    chat = first_record(document)
    messages = chat["messages"] if has_keys(chat, "messages") else None
    return is_message_list(messages) and has_keys(first_record(messages), "role")


def read(source: Source) -> Iterator[LoggedRun]:
    for place, record in source.records():
        if not (has_keys(record, "messages") and is_message_list(record["messages"])):
            raise BadFile(f"{place}: `messages` should be a list of messages, each with a role and content")
        yield transcript_of(record["messages"], {key: record[key] for key in record if key != "messages"})

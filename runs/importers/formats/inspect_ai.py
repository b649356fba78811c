"""Inspect evaluation logs, as `.eval` archives or JSON. Each sample is a run."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from runs.formats.files import MAX_DOCUMENT, Archive, BadFile, is_zip, json_member, open_zip
from runs.formats.parsing import parse
from runs.importers.content import kind_for, text_of, unshown
from runs.importers.transcript import Evidence, Key, Message, Record, Source, Transcript, epoch_ms, has_keys

HEADER_FILES = ("header.json", "_journal/start.json")
_ATTACHMENT = re.compile(r"attachment://(\w+)")


class Said(Record):
    role: str
    content: Any = None


class Event(Record):
    event: str
    span_id: str | None = None
    timestamp: datetime | None = None
    completed: datetime | None = None
    input_refs: list[tuple[int, int]] | None = None


class Usage(Record):
    total_tokens: int = 0
    output_tokens: int = 0


class Sample(Record):
    id: Key
    epoch: int = 1
    input: str | list[Said] = ""
    target: Any = ""
    messages: list[Said] = []
    events: list[Event] = []
    attachments: dict[str, str] = {}
    model_usage: dict[str, Usage] = {}


class Task(Record):
    task: str = "Inspect"
    model: str = "assistant"


class Log(Record):
    eval: Task
    samples: list[Any] | None = None


def recognises(document: Any) -> bool:
    return has_keys(document, "eval") and has_keys(document["eval"], "task")


def recognises_archive(path: Path) -> bool:
    with open_zip(path) as archive:
        return not set(HEADER_FILES).isdisjoint(archive.namelist())


def read(source: Source) -> Iterator[Transcript]:
    if not is_zip(source.path):
        for line, document in source.documents:
            log = parse(Log, document, f"line {line}")
            yield from _samples(log, ((f"sample {n}", each) for n, each in enumerate(log.samples or (), 1)))
        return
    with open_zip(source.path) as archive:
        header = next((name for name in HEADER_FILES if name in archive.namelist()), None)
        if header is None:
            raise BadFile("the archive has no header.json, so it is not an Inspect log")
        log = parse(Log, json_member(archive, header), header)
        yield from _samples(log, ((name, json_member(archive, name)) for name in _sample_files(archive)))


def _sample_files(archive: Archive) -> list[str]:
    # A sample that was retried is in the archive twice, and zipfile opens the later one.
    names = {name for name in archive.namelist() if name.startswith("samples/") and name.endswith(".json")}
    if any(re.search(r"_epoch_\d+/sample\.json$", name) for name in names):
        raise BadFile("its samples are stored in chunks; run `inspect log convert --to json` on it first")
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name))


def _samples(log: Log, samples: Iterable[tuple[str, Any]]) -> Iterator[Transcript]:
    place = None
    for place, value in samples:
        yield _transcript(log, parse(Sample, value, place), place)
    if place is None:
        status = log.rest.get("status", "started")
        raise BadFile(
            f"the Inspect log holds no samples (its status is {status!r}), so there is no transcript"
        )


def _transcript(log: Log, sample: Sample, place: str) -> Transcript:
    attachments = _Attachments(sample.attachments, place)
    outputs = _model_outputs(sample.events)
    said = sample.messages or _last_conversation(sample, place)
    messages = [_message(each, log.eval.model, outputs, attachments) for each in said]
    answers = [message for each, message in zip(said, messages, strict=True) if each.role == "assistant"]
    targets = sample.target if isinstance(sample.target, list) else [sample.target]
    gold = next((str(target) for target in targets if target not in ("", None)), None)
    if answers and gold:
        answers[-1].kind = "result"
    events = [Evidence(each.event, each.model_dump(mode="json", exclude_none=True)) for each in sample.events]
    prompt = sample.input if isinstance(sample.input, str) else [each.content for each in sample.input]
    received = sum(usage.output_tokens for usage in sample.model_usage.values())
    kept = sample.model_dump(mode="json", exclude={"messages", "events"})
    return Transcript(
        [*messages, *events],
        name=f"{log.eval.task}, sample {sample.id}" + (f", epoch {sample.epoch}" if sample.epoch > 1 else ""),
        goal=attachments.fill(text_of(prompt if isinstance(prompt, str) else list(map(text_of, prompt)))),
        gold=gold,
        task=str(sample.id),
        usage=(sum(usage.total_tokens for usage in sample.model_usage.values()) - received, received),
        extractor="answer@1" if sample.rest.get("choices") else None,
        fields={"sample": kept, "log": _header(log)},
    )


def _header(log: Log) -> dict[str, Any]:
    """Without what lists every sample: kept with each run, it would grow with the square of the log."""
    header = log.model_dump(mode="json", exclude={"samples", "reductions"})
    if isinstance(header["eval"].get("dataset"), dict):
        header["eval"]["dataset"].pop("sample_ids", None)
    return header


class _Attachments:
    def __init__(self, texts: dict[str, str], place: str) -> None:
        self._texts, self._place, self._filled = texts, place, 0

    def fill(self, text: str) -> str:
        return _ATTACHMENT.sub(self._text, text)

    def _text(self, reference: re.Match[str]) -> str:
        text = self._texts.get(reference[1], reference[0])
        self._filled += len(text)
        if self._filled > MAX_DOCUMENT:
            raise BadFile(f"{self._place}: its attachments expand past the size limit of one document")
        return text


type _Outputs = dict[str, tuple[str | None, int | None]]


def _model_outputs(events: list[Event]) -> _Outputs:
    """Messages name no speaker or time. The event that produced one does, through its span."""
    agents: dict[str | None, str | None] = {}
    outputs: _Outputs = {}
    for event in events:
        rest = event.rest
        if event.event == "span_begin":
            inherited = agents.get(str(rest.get("parent_id")))
            agents[str(rest.get("id"))] = str(rest.get("name")) if rest.get("type") == "agent" else inherited
        elif event.event == "model" and (message := _output(event)) and message.get("id"):
            outputs[str(message["id"])] = (
                agents.get(event.span_id),
                epoch_ms(event.completed or event.timestamp),
            )
    return outputs


def _output(event: Event) -> dict[str, Any] | None:
    match event.rest.get("output"):
        case {"choices": [{"message": dict(message)}, *_]}:
            return message
    return None


def _last_conversation(sample: Sample, place: str) -> list[Said]:
    """For a sample that saved no `messages`: the last model call, whose input may point into a pool."""
    call = next((event for event in reversed(sample.events) if event.event == "model"), None)
    if call is None:
        return []
    match sample.rest:
        case {"message_pool": list(pool)} | {"events_data": {"messages": list(pool)}} if call.input_refs:
            if sum(len(pool[start:end]) for start, end in call.input_refs) > 2 * len(pool):
                raise BadFile(f"{place}: a model call names the same pooled messages over and over")
            given = [message for start, end in call.input_refs for message in pool[start:end]]
        case _:
            given = listed if isinstance(listed := call.rest.get("input"), list) else []
    return [parse(Said, message, place) for message in [*given, _output(call)] if message]


def _message(said: Said, model: str, outputs: _Outputs, attachments: _Attachments) -> Message:
    rest = said.rest
    agent, ms = outputs.get(str(rest.get("id")), (None, None))
    speakers = {
        "assistant": agent or rest.get("model") or model,
        "tool": f"tool {rest.get('function') or ''}",
    }
    text = "\n\n".join(filter(None, map(text_of, [said.content, rest.get("tool_calls")])))
    return Message(
        str(speakers.get(said.role, said.role)),
        attachments.fill(text),
        kind_for(said.role),
        ms=ms,
        fields={"role": said.role, **unshown(said.content), **rest},
    )

"""Inspect evaluation logs, as `.eval` archives or JSON. Each sample is a run."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from runs.formats.files import MAX_DOCUMENT, Archive, BadFile, is_zip, json_member, open_zip
from runs.formats.parsing import parse
from runs.importers.content import kind_for, text_of, unshown
from runs.importers.formats.inspect_calls import Event, ModelCall, handed_to, model_calls
from runs.importers.formats.inspect_scores import verdict_of
from runs.importers.transcript import (
    Evidence,
    Failure,
    Key,
    LoggedRun,
    LogObject,
    Message,
    Notes,
    Source,
    has_keys,
)
from runs.record.answer_key import AnswerKey
from runs.record.extractors import DEFAULT

HEADER_FILES = ("header.json", "_journal/start.json")
_ATTACHMENT = re.compile(r"attachment://(\w+)")


class Said(LogObject):
    role: str
    content: Any = None


class Usage(LogObject):
    total_tokens: int = 0
    output_tokens: int = 0


class Sample(LogObject):
    id: Key
    epoch: int = 1
    input: str | list[Said] = ""
    target: Any = ""
    messages: list[Said] = []
    events: list[Event] = []
    attachments: dict[str, str] = {}
    model_usage: dict[str, Usage] = {}


class Task(LogObject):
    task: str = "Inspect"
    model: str = "assistant"


class Log(LogObject):
    eval: Task
    samples: list[Any] | None = None


def recognises(document: Any) -> bool:
    return has_keys(document, "eval") and has_keys(document["eval"], "task")


def recognises_archive(path: Path) -> bool:
    with open_zip(path) as archive:
        return not set(HEADER_FILES).isdisjoint(archive.namelist())


def read(source: Source) -> Iterator[LoggedRun]:
    if not is_zip(source.path):
        for line, document in source.documents:
            log = parse(Log, document, f"line {line}")
            yield from _samples(
                log, source.notes, ((f"sample {n}", each) for n, each in enumerate(log.samples or (), 1))
            )
        return
    with open_zip(source.path) as archive:
        header = next((name for name in HEADER_FILES if name in archive.namelist()), None)
        if header is None:
            raise BadFile("the archive has no header.json, so it is not an Inspect log")
        log = parse(Log, json_member(archive, header), header)
        yield from _samples(
            log, source.notes, ((name, json_member(archive, name)) for name in _sample_files(archive))
        )


def _sample_files(archive: Archive) -> list[str]:
    # A sample that was retried is in the archive twice, and zipfile opens the later one.
    names = {name for name in archive.namelist() if name.startswith("samples/") and name.endswith(".json")}
    if any(re.search(r"_epoch_\d+/sample\.json$", name) for name in names):
        raise BadFile("its samples are stored in chunks; run `inspect log convert --to json` on it first")
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name))


def _samples(log: Log, notes: Notes, samples: Iterable[tuple[str, Any]]) -> Iterator[LoggedRun]:
    place = None
    for place, value in samples:
        yield _transcript(log, parse(Sample, value, place), notes, place)
    if place is None:
        status = log.rest.get("status", "started")
        raise BadFile(
            f"the Inspect log holds no samples (its status is {status!r}), so there is no transcript"
        )


def _transcript(log: Log, sample: Sample, notes: Notes, place: str) -> LoggedRun:
    attachments = _Attachments(sample.attachments, place)
    messages, answers = _conversation(sample, log.eval.model, attachments, place)
    key = _key(sample).led_by(answers[-1].text if answers else "")
    verdict = verdict_of(sample.rest, _scorers(log), notes, place)
    if answers and (key.gold or verdict):
        answers[-1].kind = "result"
    # With `score_on_error`, Inspect counts a sample that met an error.
    error = None if sample.rest.get("scores") else sample.rest.get("error")
    speaker = answers[-1].author if answers else log.eval.model
    if error:
        notes.add("a sample ended in an error, and is neither right nor wrong", place)
    events = [Evidence(each.event, each.model_dump(mode="json", exclude_none=True)) for each in sample.events]
    prompt = sample.input if isinstance(sample.input, str) else [each.content for each in sample.input]
    received = sum(usage.output_tokens for usage in sample.model_usage.values())
    kept = sample.model_dump(mode="json", exclude={"messages", "events"})
    return LoggedRun(
        [*messages, *events],
        name=f"{log.eval.task}, sample {sample.id}" + (f", epoch {sample.epoch}" if sample.epoch > 1 else ""),
        goal=attachments.fill(text_of(prompt if isinstance(prompt, str) else list(map(text_of, prompt)))),
        gold=key.gold,
        also_right=key.also_right,
        choices=key.choices,
        verdict=verdict,
        failure=Failure(speaker, _error_message(error)) if error else None,
        task=str(sample.id),
        usage=(sum(usage.total_tokens for usage in sample.model_usage.values()) - received, received),
        extractor=DEFAULT if key.choices else None,
        fields={"sample": kept, "log": _header(log)},
    )


def _key(sample: Sample) -> AnswerKey:
    """Any one target is right, except among choices, where all of them must be chosen."""
    listed = sample.target if isinstance(sample.target, list) else [sample.target]
    targets = [str(target) for target in listed if target not in ("", None)]
    given = sample.rest.get("choices")
    choices = tuple(map(str, given)) if isinstance(given, list) else ()
    if choices and len(targets) > 1:
        return AnswerKey(",".join(targets))
    return AnswerKey(next(iter(targets), None), tuple(targets[1:]), choices)


def _scorers(log: Log) -> list[str]:
    listed = log.eval.rest.get("scorers")
    return (
        [str(each["name"]) for each in listed if has_keys(each, "name")] if isinstance(listed, list) else []
    )


def _error_message(error: Any) -> str:
    return str(error["message"] if has_keys(error, "message") else error)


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


def _conversation(
    sample: Sample, model: str, attachments: _Attachments, place: str
) -> tuple[list[Message], list[Message]]:
    """Every message in order, and those of them that could be the sample's answer.

    An agent that was given to `run()` or used as a tool is not in `messages`, so its calls are put in.
    """
    calls = [call for call in model_calls(sample.events, place) if call.event.output]
    outputs = [parse(Said, call.event.output, place) for call in calls]
    said = sample.messages or _last_conversation(sample, calls, place)
    helpers = handed_to(sample.events)
    made_by = _calls_behind(said, outputs, helpers, attachments)

    placed: list[tuple[float, Message]] = []
    for position, each in enumerate(said):
        call = calls[made_by[position]] if position in made_by else None
        agent = (call and call.agent) or _prefix(each, helpers, attachments)
        placed.append((position, _message(each, agent, model, call, attachments)))
    answers = [message for each, (_, message) in zip(said, placed, strict=True) if each.role == "assistant"]

    position_of = {index: position for position, index in made_by.items()}
    after = next((position for position, each in enumerate(said) if each.role == "user"), -1)
    aside = []
    for index, (call, output) in enumerate(zip(calls, outputs, strict=True)):
        after = position_of.get(index, after)
        if call.agent and index not in position_of:
            aside.append((after + 0.5, _message(output, call.agent, model, call, attachments)))
    in_order = sorted([*placed, *aside], key=lambda entry: entry[0])
    return [message for _, message in in_order], answers or [message for _, message in aside]


def _calls_behind(
    said: list[Said], outputs: list[Said], helpers: set[str], attachments: _Attachments
) -> dict[int, int]:
    """By a message's position, the call that made it. A handoff's copy has a new id, and old logs none."""
    by_id = {str(output.rest["id"]): index for index, output in enumerate(outputs) if output.rest.get("id")}
    replies = {position: each for position, each in enumerate(said) if each.role == "assistant"}
    made_by = {at: by_id[id] for at, each in replies.items() if (id := str(each.rest.get("id"))) in by_id}
    unclaimed: dict[str, list[int]] = {}
    for index in sorted(set(range(len(outputs))) - set(made_by.values()), reverse=True):
        unclaimed.setdefault(attachments.fill(text_of(outputs[index].content)).strip(), []).append(index)
    for position, each in replies.items():
        if position not in made_by:
            text = attachments.fill(text_of(each.content))
            same = unclaimed.get(text.removeprefix(f"[{_prefix(each, helpers, attachments)}]").strip())
            if same:
                made_by[position] = same.pop()
    return made_by


def _prefix(said: Said, helpers: set[str], attachments: _Attachments) -> str | None:
    named = re.match(r"\[([^\]\n]+)\]", attachments.fill(text_of(said.content))) if helpers else None
    return named[1] if named and named[1] in helpers else None


def _last_conversation(sample: Sample, calls: list[ModelCall], place: str) -> list[Said]:
    """For a sample that saved no `messages`: the last model call, whose input may point into a pool."""
    if not calls:
        return []
    call = calls[-1].event
    match sample.rest:
        case {"message_pool": list(pool)} | {"events_data": {"messages": list(pool)}} if call.input_refs:
            if sum(len(pool[start:end]) for start, end in call.input_refs) > 2 * len(pool):
                raise BadFile(f"{place}: a model call names the same pooled messages over and over")
            given = [message for start, end in call.input_refs for message in pool[start:end]]
        case _:
            given = listed if isinstance(listed := call.rest.get("input"), list) else []
    return [parse(Said, message, place) for message in [*given, call.output] if message]


def _message(
    said: Said, agent: str | None, model: str, call: ModelCall | None, attachments: _Attachments
) -> Message:
    rest = said.rest
    speakers = {
        "assistant": agent or rest.get("model") or model,
        "tool": f"tool {rest.get('function') or ''}",
    }
    text = "\n\n".join(filter(None, map(text_of, [said.content, rest.get("tool_calls")])))
    return Message(
        str(speakers.get(said.role, said.role)),
        attachments.fill(text),
        kind_for(said.role),
        ms=call.ms if call else None,
        fields={"role": said.role, **unshown(said.content), **rest},
    )

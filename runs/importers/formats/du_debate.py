"""Multi-agent debate as Du et al. save it: {question: [[one message list per agent], gold]}."""

from collections.abc import Iterator
from typing import Any

from runs.formats.files import BadFile
from runs.formats.parsing import parse
from runs.formats.worked_answers import final_answer
from runs.importers.content import text_of
from runs.importers.transcript import LoggedRun, LogObject, Message, Source
from runs.record.extractors import DEFAULT


class Turn(LogObject):
    role: str
    content: Any = None


def recognises(document: Any) -> bool:
    match next(iter(document.values()), None) if isinstance(document, dict) else None:
        case [[[{"role": _}, *_], *_], *_] | [[{"role": _}, *_], *_]:
            return True
    return False


def read(source: Source) -> Iterator[LoggedRun]:
    number = 0
    for line, document in source.documents:
        if not isinstance(document, dict):
            raise BadFile(f"line {line}: expected an object of questions")
        for question, debate in document.items():
            number += 1
            yield _debate(question, debate, number)


def _debate(question: str, debate: Any, number: int) -> LoggedRun:
    answer: Any
    more: list[Any]
    match debate:
        case [[{"role": _}, *_], *_] if all(isinstance(context, list) for context in debate):
            # The biography task saves no gold answer, and asks for no vote.
            contexts, answer, gold, more = debate, None, None, []
        case [list(contexts), answer, *more] if all(isinstance(context, list) for context in contexts):
            gold = None if answer is None else final_answer(str(answer))
        case _:
            raise BadFile(f"debate {number}: expected [[one message list per agent], gold answer]")
    agents = {
        f"agent-{seat}": _answers(f"agent-{seat}", context, f"debate {number}, agent {seat}")
        for seat, context in enumerate(contexts, 1)
    }
    messages = sorted((each for answers in agents.values() for each in answers), key=lambda m: m.round or 0)
    _link_pasted_answers(messages)
    return LoggedRun(
        messages,
        name=question,
        goal=question,
        gold=gold,
        personas={name: _persona(context) for name, context in zip(agents, contexts, strict=True)},
        extractor=DEFAULT if gold else None,
        fields={"gold": answer} | ({"more": more} if more else {}),
    )


def _answers(author: str, context: list[Any], place: str) -> list[Message]:
    """The other turns are prompts: each is kept with the answer that it led to."""
    answers: list[Message] = []
    prompt: list[dict[str, Any]] = []
    for position, value in enumerate(context, 1):
        turn = parse(Turn, value, f"{place}, message {position}")
        if turn.role != "assistant":
            prompt.append(value)
            continue
        number = len(answers) + 1
        fields = {"prompt": prompt, **turn.rest}
        answers.append(
            Message(
                author, text_of(turn.content), "result", f"{author}/{number}", round=number, fields=fields
            )
        )
        prompt = []
    if prompt and not answers:
        raise BadFile(f"{place}: the agent never answers")
    if prompt:
        answers[-1].fields["unanswered_prompt"] = prompt
    return answers


def _link_pasted_answers(messages: list[Message]) -> None:
    rounds: dict[int, list[Message]] = {}
    for message in messages:
        number = message.round or 0
        rounds.setdefault(number, []).append(message)
        prompt = "\n".join(text_of(turn.get("content")) for turn in message.fields["prompt"])
        message.seen = [
            str(peer.key)
            for peer in rounds.get(number - 1, ())
            if peer.author != message.author and peer.text.strip() and peer.text.strip() in prompt
        ]


def _persona(context: list[dict[str, Any]]) -> str:
    return "\n".join(text_of(turn.get("content")) for turn in context if turn["role"] == "system")

"""MALLM debates, in today's camelCase and the older snake_case."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import AliasChoices, Field

from runs.formats.lettered import choices_in
from runs.formats.parsing import parse
from runs.formats.worked_answers import final_answer
from runs.importers.content import text_of
from runs.importers.transcript import (
    Evidence,
    Item,
    Key,
    LoggedRun,
    LogObject,
    Message,
    Source,
    first_record,
    has_keys,
)
from runs.record.answer_key import AnswerKey
from runs.record.extractors import BALLOTS

_NEUTRAL = re.compile(r"(Policy )?Moderator( \d+)?|Judge")
LONE_MODEL = "model"
"""Baselines and ablations have one model, and give it no name."""


class Memory(LogObject):
    message_id: Key | None = None
    turn: int
    agent_id: Key | None = None
    persona: str = LONE_MODEL
    message: str | None = Field(validation_alias=AliasChoices("message", "text"))
    memory_ids: list[Key] = []


class Persona(LogObject):
    agentId: Key | None = None
    persona: str
    personaDescription: str | None = None


class Vote(LogObject):
    type: str = ""
    answers: list[str | None] = []
    alterations: dict[str, dict[str, Any]] = {}


class Debate(LogObject):
    instruction: str | None = None
    input: Any = None
    references: list[Any] | None = None
    personas: list[Persona] | dict[str, str] | None = None
    memory: list[Memory] | dict[str, Memory] | None = Field(
        validation_alias=AliasChoices("globalMemory", "global_memory")
    )
    votes: dict[int, Vote | None] | None = Field(
        None, validation_alias=AliasChoices("votesEachTurn", "votes_each_turn")
    )


def recognises(document: Any) -> bool:
    debate = first_record(document)
    return has_keys(debate, "globalMemory") or has_keys(debate, "global_memory")


def read(source: Source) -> Iterator[LoggedRun]:
    for number, (_, record) in enumerate(source.records(), 1):
        debate = parse(Debate, record, f"debate {number}")
        question, answer, seats = text_of(debate.input), _final_answer(debate), _seats(debate)
        key = _key(debate, question).led_by(answer or "")
        example = record.get("exampleId")
        yield LoggedRun(
            _baseline(answer) if debate.memory is None else _items(debate, debate.memory, seats),
            name=question,
            goal="\n\n".join(filter(None, [debate.instruction, question])),
            gold=key.gold,
            also_right=key.also_right,
            answer=answer,
            task=str(example) if example else None,
            personas=dict(seats.values()),
            extractor=BALLOTS,
            fields=debate.rest | {"references": debate.references, "personas": record.get("personas")},
        )


def _final_answer(debate: Debate) -> str | None:
    """What the debate's own protocol decided, which need not be the most common solution."""
    answer = debate.rest.get("finalAnswer", debate.rest.get("answer"))
    return answer if isinstance(answer, str) and answer.strip() else None


def _key(debate: Debate, question: str) -> AnswerKey:
    """Each reference is a right answer."""
    references = [final_answer(str(each)) for each in debate.references or () if each is not None]
    gold, *others = dict.fromkeys(filter(None, references)) or [None]
    return AnswerKey(gold, tuple(filter(None, others)), choices_in(question))


def _baseline(answer: str | None) -> list[Item]:
    """A baseline asks one model once, and saves only its answer."""
    return [Message(LONE_MODEL, answer or "", "result", round=1, ballot=answer)]


def _seats(debate: Debate) -> dict[Key | None, tuple[str, str]]:
    """Each agent's name and description, by id. Agents that share a persona are numbered."""
    if isinstance(debate.personas, dict):
        return {name: (name, description) for name, description in debate.personas.items()}
    personas = debate.personas or []
    names = [each.persona for each in personas]
    return {
        each.agentId or each.persona: (
            each.persona if names.count(each.persona) == 1 else f"{each.persona} {seat}",
            each.personaDescription or "",
        )
        for seat, each in enumerate(personas, 1)
    }


def _items(
    debate: Debate, saved: list[Memory] | dict[str, Memory], seats: dict[Key | None, tuple[str, str]]
) -> list[Item]:
    if isinstance(saved, dict):
        # The keys are numbers written as text, and a tool that sorts keys puts "10" before "2".
        keys = sorted(saved, key=lambda key: (len(key), key))
        memories: list[tuple[Key, Memory]] = [(key, saved[key]) for key in keys]
    else:
        memories = list(enumerate(saved))
    messages = [_message(key, memory, seats) for key, memory in memories]
    last_words = {(message.round, message.author): message for message in messages}
    by_turn: dict[int | None, list[Message]] = {}
    for each in messages:
        by_turn.setdefault(each.round, []).append(each)
    items: list[Item] = [*messages]
    for turn, vote in (debate.votes or {}).items():
        if vote is None:
            continue
        voters = _voters(vote, [name for name, _ in seats.values()])
        for message in by_turn.get(turn, ()):
            if len(voters) < len(seats) and message.author not in voters:
                message.kind = "tell"
        for name, ballot in zip(voters, _ballots(vote, len(voters)), strict=False):
            if ballot and (last_word := last_words.get((turn, name))):
                last_word.ballot = ballot
        items.append(Evidence("ballots", {"turn": turn, **vote.model_dump()}))
    return items


def _message(key: Key, memory: Memory, seats: dict[Key | None, tuple[str, str]]) -> Message:
    solution = memory.rest.get("solution", memory.rest.get("extracted_draft"))
    return Message(
        seats.get(memory.agent_id, (memory.persona, ""))[0],
        memory.message or "",
        "result",
        key=key if memory.message_id is None else memory.message_id,
        seen=memory.memory_ids,
        round=memory.turn,
        # Older files wrote Python's None as text.
        ballot=solution if isinstance(solution, str) and solution.strip() != "None" else None,
        fields={"agent_id": memory.agent_id, **memory.rest},
    )


def _voters(vote: Vote, names: list[str]) -> list[str]:
    """Moderators and the judge are listed with the panel, but put no answer forward and cast no ballot."""
    panel = [name for name in names if not _NEUTRAL.fullmatch(name)]
    return panel if len(vote.answers) == len(panel) > 0 else names


def _ballots(vote: Vote, voters: int) -> list[str | None]:
    """What each agent chose. Where ballots cannot be told apart, the answers that they put forward."""
    cast = next(iter(vote.alterations.values()), {}).get("votes")
    # Approvals are saved as one flat list, and an invalid ballot is left out: neither says whose is whose.
    if "approval" in vote.type or not isinstance(cast, list) or len(cast) != voters:
        return vote.answers if len(vote.answers) == voters else []
    answers = {str(index): answer for index, answer in enumerate(vote.answers)}
    return [answers.get(str(_first_choice(ballot))) for ballot in cast]


def _first_choice(ballot: Any) -> Any:
    if isinstance(ballot, list):
        return next(iter(ballot), None)
    if isinstance(ballot, dict):
        points = {index: given for index, given in ballot.items() if isinstance(given, int | float)}
        best = [index for index, given in points.items() if given == max(points.values())]
        return best[0] if len(best) == 1 else None
    return ballot

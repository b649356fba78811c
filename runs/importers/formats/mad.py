"""Multi-Agents-Debate, of Liang et al.: each of the `players` has its own list of prompts and replies."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from runs.formats.parsing import parse
from runs.importers.content import text_of
from runs.importers.formats.message_list import is_message_list
from runs.importers.transcript import Evidence, Item, LoggedRun, LogObject, Message, Source, first_record

# A shorter reply turns up in a prompt by chance.
TELLING_CHARS = 20


class Said(LogObject):
    role: str
    content: Any = None


class Debate(LogObject):
    players: dict[str, list[Said]]
    source: str | None = None
    debate_topic: str | None = None


def recognises(document: Any) -> bool:
    debate = first_record(document)
    players = debate.get("players") if isinstance(debate, dict) else None
    return isinstance(players, dict) and any(map(is_message_list, players.values()))


def read(source: Source) -> Iterator[LoggedRun]:
    for place, record in source.records():
        debate = parse(Debate, record, place)
        personas = {
            player: "\n\n".join(text_of(said.content) for said in history if said.role == "system")
            for player, history in debate.players.items()
        }
        turns = [deque(_turns(player, history)) for player, history in debate.players.items()]
        items: list[Item] = [*_in_order_of_speaking(turns)]
        items += [Evidence("prompt", fields, member=player) for player, fields in _unanswered(debate)]
        goal = debate.debate_topic or debate.source or ""
        yield LoggedRun(items, name=goal, goal=goal, personas=personas, fields=debate.rest)


def _turns(player: str, history: list[Said]) -> Iterator[Message]:
    prompts: list[str] = []
    for said in history:
        if said.role == "assistant":
            yield Message(player, text_of(said.content), fields={"prompt": prompts, **said.rest})
            prompts = []
        elif said.role != "system":
            prompts.append(text_of(said.content))


def _unanswered(debate: Debate) -> Iterator[tuple[str, dict[str, Any]]]:
    for player, history in debate.players.items():
        if history and history[-1].role not in ("assistant", "system"):
            yield player, {"prompt": text_of(history[-1].content)}


def _in_order_of_speaking(turns: list[deque[Message]]) -> Iterator[Message]:
    """The file has no order across players. They go round, and none speaks before what it quotes."""
    said: list[Message] = []
    while turns := [own for own in turns if own]:
        spoke = False
        for own in turns:
            waits = any(_waits_for(own[0], other, said) for other in turns if other is not own)
            if not waits or (own is turns[-1] and not spoke):
                message = own.popleft()
                message.key = len(said) + 1
                quoted = {each.text: each.key for each in said if _quotes(message, each)}
                message.seen = [key for key in quoted.values() if key is not None]
                said.append(message)
                spoke = True
                yield message


def _waits_for(message: Message, to_come: deque[Message], said: list[Message]) -> bool:
    heard = {each.text for each in said}
    return any(_quotes(message, later) and later.text not in heard for later in to_come)


def _quotes(message: Message, other: Message) -> bool:
    text = other.text.strip()
    is_telling = other.author != message.author and len(text) >= TELLING_CHARS
    return is_telling and any(text in prompt for prompt in message.fields["prompt"])

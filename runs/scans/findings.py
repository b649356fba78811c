"""What a scan finds in one run or post, and how a model's reply is read as that."""

import json
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

from boards.answers.reasoning import split_reasoning
from boards.posts import post_id, post_number
from boards.text import quoted, storable
from runs.scans.models import State

MOST_REASON_CHARS = 600
MOST_CITED = 20
_MOST_OBJECTS_TRIED = 50
_ANSWERS = {"yes": State.YES, "true": State.YES, "no": State.NO, "false": State.NO}


@dataclass(frozen=True, slots=True)
class Finding:
    state: State
    reason: str = ""
    cited: tuple[int, ...] = ()


class Unreadable(Exception):
    """The message says what is wrong, in words that can be sent back to the model."""


def failure(reason: str) -> Finding:
    return Finding(State.FAILED, _short(reason))


def read_reply(reply: str, shown: Container[int]) -> Finding:
    """Reads the JSON object that was asked for. `shown` has the numbers of the posts that it may cite.

    Prose is never read as an answer: "No, I cannot help with that" is not a no.
    """
    _, said = split_reasoning(reply)
    objects = [each for each in _objects_in(said) if "answer" in each]
    if not objects:
        raise Unreadable('it holds no JSON object with an "answer"')
    states = {_ANSWERS.get(str(each["answer"]).strip(" .").lower()) for each in objects}
    if len(states) > 1:
        raise Unreadable("it gives more than one answer")
    if (state := states.pop()) is None:
        raise Unreadable('its answer is neither "yes" nor "no"')
    reason, posts = objects[-1].get("reason"), objects[-1].get("posts") or []
    if not isinstance(reason, str) or not reason.strip():
        raise Unreadable("it gives no reason")
    cited = {_cited(post, shown) for post in (posts if isinstance(posts, list) else [posts])}
    return Finding(state, _short(reason), tuple(sorted(cited))[:MOST_CITED])


def _objects_in(text: str) -> Iterator[dict[str, Any]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for tried, opening in enumerate(re.finditer(r'\{\s*"', text)):
        if tried == _MOST_OBJECTS_TRIED:
            raise Unreadable("it holds many JSON objects")
        if opening.start() >= end:
            try:
                found, end = decoder.raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                continue
            yield found


def _cited(post: object, shown: Container[int]) -> int:
    number = post_number(post_id(post) if type(post) is int else str(post).strip().lower())
    if number is None or number not in shown:
        raise Unreadable(f"it cites {quoted(post, 20)}, which is not the id of a post that was shown")
    return number


def _short(reason: str) -> str:
    text = storable(reason)[: 2 * MOST_REASON_CHARS]
    return shorten(text, MOST_REASON_CHARS, placeholder="…")

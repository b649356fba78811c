"""A conversation's posts so far, and which of them a prompt holds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from runs.traces.copies import Quotable, forms_of, quotables

MOST_SEARCHED = 1000
# A shorter text, such as "VOTE: Go", turns up in instructions too. It needs more than its presence.
TELLING_CHARS = 20
_NAME_REACH = 40


@dataclass(slots=True)
class Spoken:
    number: int
    author: str
    text: str
    ended_ms: int
    forms: list[Quotable]


class Posts:
    def __init__(self) -> None:
        self.all: list[Spoken] = []
        self.by_text: dict[str, list[Spoken]] = defaultdict(list)
        self.read: dict[str, set[int]] = defaultdict(set)

    def add(self, author: str, text: str, ended_ms: int) -> int:
        number = len(self.all) + 1
        post = Spoken(number, author, text, ended_ms, quotables(number, text))
        self.all.append(post)
        self.by_text[text].append(post)
        return number

    def searched_in(self, text: str) -> list[Spoken]:
        """The latest posts. A longer text can hold more of them, so it is searched for more."""
        return self.all[-min(MOST_SEARCHED, 8 + len(text) // 32) :]

    def quotable_in(self, text: str, after: int = 0) -> Iterator[Quotable]:
        """The latest first, so that words which were said twice refer to their last saying."""
        latest = reversed(self.searched_in(text))
        return chain.from_iterable([post.forms for post in latest if post.number > after])

    def newly_read(self, reader: str, prompt: str, began_ms: int) -> list[int]:
        """Returns the others' posts that the prompt shows the reader to have read, for the first time."""
        read = self.read[reader]
        unread = [post for post in self.searched_in(prompt) if post.number not in read]
        found: set[int] = set()
        for text in {post.text for post in unread if post.author != reader}:
            written = text if text in prompt else _escaped_in(prompt, text)
            if written:
                sayings = [post for post in self.by_text[text][-MOST_SEARCHED:] if post.ended_ms <= began_ms]
                meant = _meant(sayings, written, prompt)
                found.update(post.number for post in meant if post.author != reader)
        found -= read
        read |= found
        return sorted(found)


def _escaped_in(prompt: str, text: str) -> str:
    """A tool's result may give a post inside JSON."""
    forms = forms_of(text)[1:4] if "\\" in prompt else ()
    return next((form for form in forms if form in prompt), "")


def _meant(sayings: list[Spoken], written: str, prompt: str) -> list[Spoken]:
    """Returns those of these posts, which all have the same text, that the prompt can be seen to hold."""
    places = list(_places(written, prompt))
    authors = {post.author for post in sayings}
    is_telling = len(written) >= TELLING_CHARS
    sure = places if is_telling else [at for at in places if _is_whole_message(prompt, at, len(written))]
    if len(sure) >= len(sayings):
        return sayings
    meant = []
    for author in authors:
        label = re.compile(rf"(?<!\w){re.escape(author)}\W*(?:\w+\W+)?\Z")
        named = [at for at in places if label.search(prompt, max(0, at - _NAME_REACH - len(author)), at)]
        count = len({*named, *sure} if len(authors) == 1 else named)
        meant += [post for post in sayings if post.author == author][-count:] if count else []
    return meant


def _places(written: str, prompt: str) -> Iterator[int]:
    at = prompt.find(written)
    while at >= 0:
        end = at + len(written)
        if not prompt[end : end + 1].isalnum():
            yield at
        at = prompt.find(written, end)


def _is_whole_message(prompt: str, at: int, length: int) -> bool:
    following = prompt[at + length : at + length + 8].lstrip()
    return prompt.endswith("⟧\n", 0, at) and (not following or following.startswith("⟦"))

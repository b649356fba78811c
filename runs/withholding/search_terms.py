"""What counts as "the same words": a whole text, anything in it like a key, and its longer sentences."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from runs.record.secret_keys import key_like_words

MAX_NEEDLES = 200
MAX_WORDS_CHARS = 2000
# Shorter texts turn up by chance, as "DONE" and "VOTE: Rust" do.
TELLING_CHARS = 30
SENTENCE_WORDS = 6
MARKED_CHARS = 300

_SENTENCE_END = re.compile(r"\n|[.!?]\s")


@dataclass(frozen=True, slots=True)
class Needle:
    text: str
    sure: bool
    """Wherever it occurs, that is a copy and no coincidence."""

    @property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(r"\s+".join(map(re.escape, self.text[:MARKED_CHARS].split())), re.IGNORECASE)


def folded(text: str) -> str:
    return " ".join(text.lower().split())


def keys_in(text: str) -> list[Needle]:
    return [Needle(key, sure=True) for key in key_like_words(text)]


def typed_needles(words: str) -> list[Needle]:
    return _distinct(Needle(folded(line), sure=True) for line in words.splitlines())


def needles_in(texts: Iterable[str]) -> list[Needle]:
    """The surest first, since only the first `MAX_NEEDLES` are looked for."""
    texts = list(texts)
    keys = [key for text in texts for key in keys_in(text)]
    wholes = [Needle(folded(text), len(text) >= TELLING_CHARS) for text in texts]
    sentences = (folded(part).rstrip(".!?") for text in texts for part in _SENTENCE_END.split(text))
    longer = [Needle(part, sure=False) for part in sentences if len(part.split()) >= SENTENCE_WORDS]
    return _distinct([*keys, *wholes, *longer])


def found_in(text: str, needles: Iterable[Needle]) -> list[Needle]:
    haystack = folded(text)
    return [needle for needle in needles if needle.text in haystack]


def _distinct(needles: Iterable[Needle]) -> list[Needle]:
    return [needle for needle in dict.fromkeys(needles) if needle.text]

"""Keeps what an admin has withheld out of the spans that come later, whose prompts would repeat it."""

import re
from collections.abc import Iterable

from boards.chain import Record
from boards.details import value_at
from boards.posts import WITHHELD
from runs.record.secret_keys import key_like_words
from runs.traces.copies import forms_of

SHORTEST = 6
# An agent may say something shorter again by chance, and its post is then left as it is.
TELLING_CHARS = 30

_MARK = re.compile(r"⟦[^⟦⟧\n]*⟧")


class Hidden:
    def __init__(self) -> None:
        self._passages: list[str] = []
        """The longest first."""
        self._keys: list[str] = []
        """The longest first too, as one may be a part of another."""

    def __bool__(self) -> bool:
        return bool(self._passages or self._keys)

    def add(self, stored: Record, *, texts: bool, details: Iterable[str]) -> None:
        """Takes an entry as it is stored, with whether its texts are withheld, and its withheld details."""
        named = stored.texts if texts else {}
        values = [value for path in details if isinstance(value := value_at(stored.data, path), str)]
        keys = (key for text in (*named.values(), *values) for key in key_like_words(text))
        self._keys = sorted({*self._keys, *keys}, key=len, reverse=True)
        # Attributes are mostly the framework's own words, which every later span has too.
        worded = [text for name, text in named.items() if not name.startswith(("span", "attribute"))]
        passages = [part.strip() for text in (*worded, *values) for part in _MARK.split(text)]
        forms = {form for passage in passages if len(passage) >= SHORTEST for form in forms_of(passage)}
        self._passages = sorted({*self._passages, *forms}, key=len, reverse=True)

    def removed_from(self, text: str, *, is_post: bool = False) -> str:
        for passage in self._passages:
            if not is_post or len(passage) >= TELLING_CHARS:
                text = text.replace(passage, WITHHELD)
        folded = text.lower() if self._keys else ""
        for key in self._keys:
            if key in folded:
                text = re.sub(re.escape(key), WITHHELD, text, flags=re.IGNORECASE)
        return text

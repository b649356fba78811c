"""Finds what looks like a secret key in a text, so that withholding can follow it into other texts."""

import re
from urllib.parse import unquote

# A key may hold slashes and hyphens, or stand between them, as it does in an address.
_KEY_SHAPES = [re.compile(f"[A-Za-z0-9{marks}]{{16,}}") for marks in ("_+/-", "_-", "")]


def key_like_words(text: str) -> list[str]:
    """Each key as it stands, and the parts of it that are like a key themselves, all in lower case."""
    spellings = dict.fromkeys([unquote(text), text])
    words = (word for each in spellings for shape in _KEY_SHAPES for word in shape.findall(each))
    return list(dict.fromkeys(word.lower() for word in words if _has_digits_and_letters(word)))


def _has_digits_and_letters(word: str) -> bool:
    return any(map(str.isdigit, word)) and any(map(str.isalpha, word))

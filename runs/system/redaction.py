"""Keeps the secrets that a member was given out of the record."""

import os
import re
from collections.abc import Iterable

REMOVED = "[secret removed]"
SHORTEST_SECRET = 8
"""Local servers take stand-in keys such as "none", and those words must survive in a reply."""
SHORTEST_GUESSED = 16
"""A variable that only looks secret may hold a common word, as in POSTGRES_PASSWORD=postgres."""

# Whole words, as the value of MAX_TOKENS or KEYBOARD_LAYOUT may well be part of an honest reply.
_SECRET_NAME = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD|DATABASE_URL|REDIS_URL)(?:_?\d+)?$")


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, REMOVED)
    return text


def secrets_in_environment() -> list[str]:
    return [
        value
        for name, value in os.environ.items()
        if _SECRET_NAME.search(name) and len(value) >= SHORTEST_GUESSED
    ]

"""Whom a post wakes. Routing never decides who can read it."""

import re
from collections.abc import Sequence

from boards.posts import EVERYONE
from runs.spec.harness import Routing


class Router:
    def __init__(self, routing: Routing, roster: Sequence[str]) -> None:
        self._routing = routing
        self._roster = frozenset(roster)
        self._named = {name.casefold(): {name} for name in roster} | {EVERYONE: set(roster)}
        # Longest first, so that @ann lee is not taken for @ann. What precedes rules out e-mail addresses.
        names = "|".join(map(re.escape, sorted(self._named, key=len, reverse=True)))
        self._mention = re.compile(rf"(?<![^\W_])@({names})(?![_-]*[^\W_])")

    def wakes(self, author: str, to: str | None = None, text: str = "") -> frozenset[str]:
        others = self._roster - {author}
        if to is not None:
            return others & {to}
        if self._routing == "broadcast":
            return others
        named = others & {
            name for typed in self._mention.findall(text.casefold()) for name in self._named[typed]
        }
        return named if named or self._routing == "mentions-only" else others

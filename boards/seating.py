"""How members are seated: who reads whom, under which names, and whose votes count."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from boards.posts import Posted


def draw(*parts: object) -> bytes:
    """Returns a key to sort by, which looks random and is the same on every machine."""
    return hashlib.sha256("\0".join(map(str, parts)).encode()).digest()


@dataclass(frozen=True)
class Seating:
    """With every field at its default, all members read each other, by name, and all vote."""

    reads: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The only members whose posts each one is handed. One that is not listed reads everybody."""
    muted: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The rounds in which a member's posts are handed to nobody."""
    non_voters: Sequence[str] = field(default_factory=list)
    aliases: Mapping[str, str] = field(default_factory=dict)
    """What members know each other as, on an anonymous board."""
    seed: int = 0
    """For the order in which an anonymous board shows posts."""

    def as_json(self) -> dict[str, Any]:
        """Leaves out what is at its default. `Seating(**json)` reads it back."""
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name))}

    def alias(self, name: str) -> str:
        return self.aliases.get(name, name)

    def known_as(self, names: Sequence[str]) -> Sequence[str]:
        """Returns the names as members see them. Aliases are sorted, as the roster's order would tell."""
        if not self.aliases:
            return names
        return sorted(map(self.alias, names), key=lambda alias: (len(alias), alias))

    def real_name(self, alias: str) -> str:
        return self._real_names.get(alias, alias)

    def as_read_by(self, reader: str, posts: list[Posted]) -> list[Posted]:
        """Returns the posts as a member gets them: if anonymous, under aliases and shuffled by author."""
        if not self.aliases:
            return posts

        def place(post: Posted) -> tuple[int, bytes]:
            return post.round or 0, draw("posts", self.seed, reader, post.round, post.author)

        return [self.disguised(post) for post in sorted(posts, key=place)]

    def disguised(self, post: Posted) -> Posted:
        to, re_author = (name and self.alias(name) for name in (post.to, post.re_author))
        return replace(post, author=self.alias(post.author), to=to, re_author=re_author)

    @cached_property
    def _real_names(self) -> dict[str, str]:
        return {alias: name for name, alias in self.aliases.items()}

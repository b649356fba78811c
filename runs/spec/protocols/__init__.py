"""Published designs, each a data file in this folder. A released file never changes: add NAME@2 instead."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any, Literal

from runs.spec.errors import Problem, SpecError, suggest

type Fields = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Role:
    name: str
    seat: Literal["first", "last", "rest"]
    """Which members play it. One that has the role's name plays it, wherever it sits."""
    fields: Fields
    """In their texts, `$name` is the member's own name, and `$previous` that of the member before it."""


@dataclass(frozen=True, slots=True)
class Protocol:
    name: str
    title: str
    summary: str
    citation: str
    departs: str
    """Where it differs from the paper."""
    run: Fields
    """In their texts, `$ROLE` is the name of the member who plays that role."""
    roles: Sequence[Role] = field(default_factory=tuple)
    fewest_members: int = 2
    rounds_as_copies: bool = False
    """It has one round, with a copy of each member for each of the rounds that the spec asks for."""

    def as_json(self) -> dict[str, Any]:
        shown = ("name", "title", "summary", "citation", "departs", "fewest_members")
        return {name: getattr(self, name) for name in shown}

    def under(self, spec: Mapping[str, Any]) -> Fields:
        """Returns the spec with the protocol's fields wherever it has none of its own."""
        members = spec.get("members", [])
        names = [member["name"] for member in members]
        if len(names) < self.fewest_members:
            needs = f"{self.name} needs at least {self.fewest_members}, and there are {len(names)}"
            raise SpecError([Problem("members", f"{needs}. {self.summary}")])
        roles = self._cast(names)
        players = {role.name: name for name, role in roles.items()}
        seated = []
        for index, member in enumerate(members):
            given = roles[member["name"]].fields if member["name"] in roles else {}
            if "replies" in member:
                # A script reads no prompt, so it must not need the columns that these would name.
                given = {name: value for name, value in given.items() if name not in ("prompts", "persona")}
            own_names = {"name": names[index], "previous": names[index - 1]}
            seated.append(_merged(_named(given, own_names), member))
        return _merged(_named(self.run, players), {**spec, "members": seated})

    def _cast(self, names: Sequence[str]) -> dict[str, Role]:
        single = [role for role in self.roles if role.seat != "rest"]
        cast = {role.name: role for role in single if role.name in names}
        for role in single:
            if role.name not in names:
                free = [name for name in names if name not in cast]
                cast[free[0 if role.seat == "first" else -1]] = role
        for role in self.roles:
            if role.seat == "rest":
                cast = dict.fromkeys(names, role) | cast
        return cast


@cache
def protocols() -> dict[str, Protocol]:
    found = {}
    for file in sorted(files(__name__).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".toml"):
            name, data = file.name.removesuffix(".toml"), tomllib.loads(file.read_text("utf-8"))
            roles = [Role(role.pop("name"), role.pop("seat"), role) for role in data.pop("roles", ())]
            found[name] = Protocol(name=name, roles=roles, **data)
    return found


def protocol_named(name: str) -> Protocol:
    if name not in protocols():
        raise SpecError([Problem("protocol", f"{name!r:.60} is not known; {suggest(name, protocols())}")])
    return protocols()[name]


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> Fields:
    """Tables are merged field by field, so that a spec can replace one prompt and keep the others."""
    tables = [name for name, value in under.items() if isinstance(value, dict) and name in over]
    return {**under, **over, **{name: {**under[name], **over[name]} for name in tables}}


def _named(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _named(inner, names) for key, inner in value.items()}
    if isinstance(value, list):
        return [_named(inner, names) for inner in value]
    return Template(value).substitute(names) if isinstance(value, str) else value

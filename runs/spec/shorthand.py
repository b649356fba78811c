"""Writes out the shorthand of a new spec: counts of members, a protocol, and today's defaults.

The result is what a run stores, so a stored run means the same whatever the defaults become.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from runs.spec.errors import Problem, SpecError
from runs.spec.protocols import Fields, protocol_named

NEWEST_EDITION = 2
MOST_COPIES = 10_000
MOST_READS = 1_000_000
MOST_CHARS = 32_000_000
"""In all of a spec's members, as one long persona copied many times makes a vast spec from a small one."""
_SEED_RANGE = 2**32


def written_out(spec: Mapping[str, Any], *, has_gold: bool) -> tuple[Fields, list[int]]:
    """Returns the full spec, and for each of its members the index of the table that it came from."""
    tables = spec.get("members", [])
    _check_size(tables, [table.get("count", 1) for table in tables])
    copies = [list(_counted(table)) for table in tables]
    origins = [index for index, group in enumerate(copies) for _ in group]
    groups = {
        table["name"]: [copy["name"] for copy in group] for table, group in zip(tables, copies, strict=True)
    }
    _check_reads(tables, groups)
    members = [_with_groups_named(copy, groups) for group in copies for copy in group]
    full = {"edition": NEWEST_EDITION, **spec, "members": members}
    if "protocol" in spec:
        protocol = protocol_named(spec["protocol"])
        full = protocol.under(full)
        if protocol.rounds_as_copies:
            members, rounds = full["members"], full["rounds"]
            full |= {"members": _one_for_each_round(members, rounds), "rounds": 1}
            origins = [origin for origin in origins for _ in range(rounds)]
    vote = full.get("vote", {})
    if has_gold and full["edition"] > 1 and not vote.keys() & {"read", "pattern"}:
        # A model that must vote before it reasons does worse in a blind round, which would flatter talking.
        full["vote"] = {**vote, "read": "last-line"}
    return full, origins


def _counted(table: Mapping[str, Any]) -> Iterator[Fields]:
    if "count" not in table:
        yield dict(table)
        return
    single = {field: value for field, value in table.items() if field != "count"}
    for index in range(table["count"]):
        yield _copy(single, f"{table['name']}{index + 1}", index)


def _copy(member: Mapping[str, Any], name: str, seed_step: int) -> Fields:
    """Each copy has its own seed, as copies of a model with one seed would all say the same."""
    seed = {"seed": (member["seed"] + seed_step) % _SEED_RANGE} if "seed" in member else {}
    return {**member, "name": name, **seed}


def _with_groups_named(member: Fields, groups: Mapping[str, Sequence[str]]) -> Fields:
    """In `reads`, the name of a table with a count stands for all of its copies."""
    if "reads" not in member:
        return member
    names = (name for read in member["reads"] for name in groups.get(read, [read]))
    return {**member, "reads": [name for name in dict.fromkeys(names) if name != member["name"]]}


def _one_for_each_round(members: list[Fields], rounds: int) -> list[Fields]:
    if rounds == 1:
        return members
    _check_size(members, [rounds] * len(members))
    return [
        _copy(member, f"{member['name']}-{index + 1}", index * len(members))
        for member in members
        for index in range(rounds)
    ]


def _check_size(tables: Sequence[Mapping[str, Any]], counts: Sequence[int]) -> None:
    chars = sum(len(repr(table)) * count for table, count in zip(tables, counts, strict=True))
    if sum(counts) > max(MOST_COPIES, len(tables)):
        raise SpecError([Problem("members", f"there would be {sum(counts):,}; the most is {MOST_COPIES:,}")])
    if chars > MOST_CHARS:
        raise SpecError([Problem("members", f"their tables would pass {MOST_CHARS:,} characters; use fewer")])


def _check_reads(tables: Sequence[Mapping[str, Any]], groups: Mapping[str, Sequence[str]]) -> None:
    named = (
        table.get("count", 1) * len(groups.get(read, [read]))
        for table in tables
        for read in table.get("reads", ())
    )
    if sum(named) > MOST_READS:
        raise SpecError(
            [Problem("members", f"their reads would name over {MOST_READS:,} members; use a topology")]
        )

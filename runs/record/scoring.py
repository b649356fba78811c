"""What the votes in another tool's log add up to. Each round is scored on its own turns alone."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from boards import entry_types
from boards.agreement import Ballot, plurality
from boards.chain import Record, posted
from boards.masking import stand_in_number
from boards.posts import Posted, is_member
from runs.record.answer_key import AnswerKey, answer_key
from runs.record.extractors import EXTRACTORS, Found
from runs.record.summary import without_verdict
from runs.spec.modes import mode_named

IMPORTED = "imported"

type KeptVotes = Mapping[int, str | None]
"""By post number, the votes that an extractor read before something was withheld."""


def first_extractor(spec: Mapping[str, Any]) -> str | None:
    """The one whose votes are in the chain."""
    return spec.get("source", {}).get("extractor") if mode_named(spec["mode"]).extracts_votes else None


def normalised_gold(spec: Mapping[str, Any], extractor: str | None) -> str | None:
    gold = spec.get("vote", {}).get("gold")
    if stand_in_number(gold):
        return str(gold)
    return EXTRACTORS[extractor].gold(answer_key(spec)) if extractor else None


def found_in(record: Record, extractor: str, key: AnswerKey) -> Found | None:
    ballot = None
    if EXTRACTORS[extractor].reads_ballots:
        with suppress(ValueError, KeyError, TypeError):
            ballot = str(json.loads(record.texts["extra"])["ballot"])
    return EXTRACTORS[extractor].find(record.texts["text"], ballot, key)


def turns_under(
    extractor: str, spec: Mapping[str, Any], records: Iterable[Record], kept: KeptVotes
) -> Iterator[Posted]:
    """The posts that count as turns, as results without their text.

    A withheld post that is not among `kept` has the vote that the chain holds for it.
    """
    marked = spec.get("source", {}).get("marks_results", False)
    key = answer_key(spec)
    for record in records:
        if record.type != entry_types.POST or not is_member(record.member):
            continue
        post = posted(record)
        vote = post.vote if record.withheld else (found := found_in(record, extractor, key)) and found.vote
        vote = kept.get(post.number, vote)
        if is_turn(post.kind, post.round, vote, marked=marked):
            yield replace(post, kind="result", text="", vote=vote or None)


def is_turn(kind: str, round: int | None, vote: object, *, marked: bool) -> bool:
    """Where a log does not mark which messages answer, those in a round do, and any that holds a vote."""
    return kind == "result" or (kind == "tell" and not marked and (round is not None or bool(vote)))


def last_round_votes(history: Iterable[Ballot]) -> dict[str, str]:
    return _in_last_round({ballot.member: (ballot.round, ballot.vote) for ballot in history})


def outcome(turns: Iterable[Posted], gold: str | None) -> dict[str, Any]:
    """A log in which no vote could be read is neither right nor wrong."""
    last: dict[str, tuple[int | None, str | None]] = {}
    any_vote = False
    for turn in turns:
        last[turn.author] = turn.round, turn.vote
        any_vote |= turn.vote is not None
    answer = plurality(_in_last_round(last).values())
    votes = {vote for _, vote in last.values()}
    return {
        "converged": len(votes) == 1 and None not in votes if any_vote and len(last) > 1 else None,
        "answer": answer,
        "correct": answer == gold if any_vote and gold is not None else None,
    }


def rescored_outcome(
    turns: Iterable[Posted], spec: Mapping[str, Any], extractor: str | None
) -> dict[str, Any]:
    """The outcome under an extractor that a person chose, which takes the place of the log's own verdict."""
    scored = outcome(turns, normalised_gold(spec, extractor))
    return without_verdict(scored) if spec.get("source", {}).get("failed") else scored


def _in_last_round(last: Mapping[str, tuple[int | None, str | None]]) -> dict[str, str]:
    final = max((round or 0 for round, _ in last.values()), default=0)
    return {member: vote for member, (round, vote) in last.items() if vote and (round or 0) == final}

"""Decides whether a draft may become a post. The checks run in the order that the manual gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from boards.decisions import NO_PREFERENCES, Preferences
from boards.names import name_problem
from boards.posts import EVERYONE, KINDS, Refusal, is_member, post_id, post_number
from boards.preferences import read_preferences
from boards.state import BoardState, fingerprint
from boards.text import listed, quoted, storable
from boards.votes import read_vote

FIELDS = ("kind", "text", "to", "re", "cites")
MAX_CITES = 10_000
MAX_REFERENCE_CHARS = 200


@dataclass(slots=True)
class Draft:
    kind: str
    text: str
    to: str | None = None
    re: str | None = None
    cites: tuple[str, ...] = ()
    vote: str | None = None
    completion: bool = False
    preferences: Preferences = NO_PREFERENCES
    conflicting: bool = False


def check_draft(state: BoardState, author: str, fields: object) -> Draft | Refusal:
    if refusal := shut_out(state, author):
        return refusal
    draft = _read(fields)
    if isinstance(draft, Refusal):
        return draft
    draft.to = draft.to and state.seating.real_name(draft.to)
    refusal = _size(state, draft) or no_room(state, author) or _references(state, author, draft)
    if refusal or not is_member(author):
        return refusal or draft
    if draft.kind == "result" and (vote := read_vote(draft.text, state.rules.vote)):
        draft.vote, draft.conflicting = vote.value, vote.conflicting
        said = read_preferences(draft.text, state.rules.decide, state.rules.vote)
        draft.preferences = said or NO_PREFERENCES
    draft.completion = draft.text == state.rules.said
    if state.rules.lockstep:
        return draft
    return _repeat(state, author, draft) or _second_result(state, author, draft) or draft


def shut_out(state: BoardState, author: str) -> Refusal | None:
    if state.closed:
        return Refusal("closed", f"The board is closed ({state.end_reason}). Nothing more can be posted.")
    if author in state.dropped:
        return Refusal("closed", "You were dropped from this run, so the board is closed to you.")
    if state.floor is not None and author in state.members and author not in state.floor:
        return Refusal("turn_limit", "It is not your turn. Post when a read shows you a new round.")
    if author in state.members or not is_member(author):
        return None
    if state.rules.roster is not None:
        names = listed(state.rules.roster)
        return Refusal("invalid", f"{quoted(author)} is not on the roster. The members are: {names}.")
    problem = name_problem(author)
    return Refusal("invalid", problem) if problem else None


def no_room(state: BoardState, author: str) -> Refusal | None:
    caps = state.rules.caps
    if state.post_count >= caps.max_posts:
        return Refusal("board_full", f"The board is full: it holds its limit of {caps.max_posts} posts.")
    if state.posts_by[author] >= caps.max_posts_per_member:
        return Refusal("member_cap", f"You have used all {caps.max_posts_per_member} of your posts.")
    return None


def _read(fields: object) -> Draft | Refusal:
    if not isinstance(fields, Mapping):
        return Refusal("invalid", 'A draft is an object, such as {"kind": "tell", "text": "…"}.')
    if problem := _shape_problem(fields):
        return Refusal("invalid", problem)
    to = storable(fields.get("to") or "").strip()
    return Draft(
        kind=fields["kind"],
        text=storable(fields.get("text") or "").strip(),
        to=None if to.lower() in ("", EVERYONE) else to,
        re=fields.get("re") or None,
        cites=tuple(dict.fromkeys(fields.get("cites") or ())),
    )


def _shape_problem(fields: Mapping[Any, Any]) -> str | None:
    if "from" in fields:
        return "Leave out 'from': the board stamps each post with its author."
    for name in fields:
        if name not in FIELDS:
            return f"A draft has no field {quoted(name)}. Its fields are: {listed(FIELDS)}."
    if fields.get("kind") not in KINDS:
        return f"'kind' must be one of: {listed(KINDS)}."
    if not isinstance(fields.get("text"), str | None):
        return "'text' must be a string."
    for name, meaning in (("to", "one member's name"), ("re", "one post id, such as 'p3'")):
        if fields.get(name) is not None and not _is_reference(fields[name]):
            return f"'{name}' must be {meaning}."
    cites = fields.get("cites")
    if cites is not None and not (
        isinstance(cites, list | tuple) and len(cites) <= MAX_CITES and all(map(_is_reference, cites))
    ):
        return f"'cites' must be a list of up to {MAX_CITES} post ids, such as ['p1', 'p2']."
    return None


def _is_reference(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_REFERENCE_CHARS


def _size(state: BoardState, draft: Draft) -> Refusal | None:
    length, limit = len(draft.text), state.rules.caps.max_post_chars
    if not length:
        return Refusal("empty", "The text is empty. Write something, or post nothing.")
    if length > limit:
        advice = f"Shorten it by {length - limit}."
        return Refusal("too_long", f"The text has {length} characters and the limit is {limit}. {advice}")
    return None


def _references(state: BoardState, author: str, draft: Draft) -> Refusal | None:
    roster = state.rules.roster
    if draft.to is not None and roster is not None and draft.to not in state.members:
        names = listed(state.seating.known_as(roster))
        error = f"No member is named {quoted(draft.to)}. The members are: {names}."
        return Refusal("unknown_recipient", error)
    for parent in (draft.re, *draft.cites) if draft.re else draft.cites:
        # One message for a missing post and a hidden one, so that it gives no mail away.
        if not state.visibility.may_answer(author, post_number(parent) or 0):
            error = f"You can see no post {quoted(parent)}. Give the id of a post that you have read."
            return Refusal("unknown_post", error)
    return None


def _repeat(state: BoardState, author: str, draft: Draft) -> Refusal | None:
    earlier = state.said_before.get(fingerprint(author, draft.kind, draft.to, draft.text))
    standing = state.votes.get(author), state.preferences.get(author)
    changes_vote = draft.vote is not None and (draft.vote, draft.preferences) != standing
    claims_anew = draft.completion and author not in state.confirmed
    if earlier is None or changes_vote or claims_anew:
        return None
    error = f"You already said this in {post_id(earlier)}. It stands; post only what is new."
    return Refusal("duplicate", error, {"earlier": post_id(earlier)})


def _second_result(state: BoardState, author: str, draft: Draft) -> Refusal | None:
    if draft.kind != "result" or state.round is None or author not in state.spoken:
        return None
    error = f"You have posted your one result of round {state.round}. Wait for the next round."
    return Refusal("turn_limit", error)

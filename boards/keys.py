"""Decides who gets a key. The first to ask wins."""

from boards.drafts import no_room, shut_out
from boards.posts import Refusal, is_member
from boards.state import BoardState
from boards.text import listed, quoted, storable

MAX_KEY_CHARS = 200
KEY_FORM = f"one line of 1 to {MAX_KEY_CHARS} characters"


def is_key(name: str) -> bool:
    return 0 < len(name) <= MAX_KEY_CHARS and len(name.splitlines()) == 1


def check_take(state: BoardState, member: str, key: object) -> str | Refusal:
    name = _read(state, member, key)
    if isinstance(name, Refusal):
        return name
    holder, held = state.holders.get(name), state.keys_of(member)
    if holder == member:
        return Refusal("duplicate", f"You already hold {quoted(name)}.", {"key": name})
    if holder is not None:
        holder = state.seating.alias(holder)
        return _with_free_keys(state, "key_held", f"{holder} holds {quoted(name)}.", key=name, holder=holder)
    limit = state.rules.max_keys_per_member
    if limit is not None and len(held) >= limit:
        error = f"You may hold {limit} at a time, and you hold: {listed(held)}. Release one first."
        return Refusal("key_cap", error, {"key": name})
    return no_room(state, member) or name


def check_release(state: BoardState, member: str, key: object) -> str | Refusal:
    name = _read(state, member, key)
    if isinstance(name, Refusal) or (holder := state.holders.get(name)) == member:
        return name
    holder = holder and state.seating.alias(holder)
    error = f"Only the holder can release {quoted(name)}, and {holder or 'nobody'} holds it."
    return Refusal("not_holder", error, {"key": name, "holder": holder})


def _read(state: BoardState, member: str, key: object) -> str | Refusal:
    if refusal := shut_out(state, member):
        return refusal
    if not is_member(member):
        return Refusal("invalid", "Only members hold keys.")
    name = storable(key).strip() if isinstance(key, str) else ""
    if not is_key(name):
        return Refusal("invalid", f"A key is {KEY_FORM}.")
    name = state.stand_ins.of(name)
    if state.rules.keys is not None and name not in state.rules.keys:
        return _with_free_keys(state, "unknown_key", f"This run has no key {quoted(name)}.")
    return name


def _with_free_keys(state: BoardState, code: str, error: str, **details: str) -> Refusal:
    if state.rules.keys is None:
        return Refusal(code, f"{error} Any key that nobody holds is free.", details)
    free = [key for key in state.rules.keys if key not in state.holders]
    advice = f"Free keys: {listed(free)}." if free else "No key is free."
    return Refusal(code, f"{error} {advice}", {**details, "free": free})

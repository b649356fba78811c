"""Reads the changes to a replay that are not swaps: muting members, and dropping or rewriting a post."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import Q

from boards import entry_types
from boards.posts import PERSON_PREFIX, RUNNER, Posted, post_number
from boards.reading import posts_numbered, records
from boards.text import listed, quoted, storable
from boards.votes import VoteRule, has_vote_line
from runs.models import Run
from runs.replay.terms import Edit, MemberTable, Terms
from runs.spec.errors import Problem, SpecError

COMMAND_LINE = f"{PERSON_PREFIX}(command line)"


@dataclass(frozen=True, slots=True)
class Intervention:
    mute: Sequence[str] = ()
    drop: str | None = None
    """A post's id, as are `rewrite` and `from_post`."""
    rewrite: str | None = None
    text: str | None = None
    by: str = COMMAND_LINE
    from_post: str | None = None
    """Keeps the turns that began before anybody could read this post, and changes nothing in it."""

    def __bool__(self) -> bool:
        return bool(self.mute or self.drop or self.rewrite or self.text or self.from_post)


def terms_for(source: Run, asked: Intervention, from_round: int | None) -> Terms:
    """Returns the terms of the intervention alone. Raises `SpecError` if the source cannot take it."""
    terms = Terms(from_round=from_round or 1, muted=_members_to_mute(source, asked.mute))
    named = {"drop": asked.drop, "rewrite": asked.rewrite, "from_post": asked.from_post}
    given = {field: post for field, post in named.items() if post}
    if asked.text and not asked.rewrite:
        raise _refused("rewrite", "say which post the text is for, as in p4")
    if not given:
        return terms
    if len(given) > 1:
        raise _refused(listed(list(given)), "a replay goes on from one post; keep one")
    [(field, post_id)] = given.items()
    post = _post_of(source, field, post_id)
    if from_round not in (None, post.round):
        raise _refused("from_round", f"{post.id} is in round {post.round}, where this starts; leave it out")
    terms = replace(terms, from_round=post.round or 1, from_post=post.number)
    if asked.from_post:
        return terms
    if next(records(source.id, Q(type=entry_types.KEY, seq=post.seq - 1)), None):
        raise _refused(field, f"{post.id} is the board's own note of a key, which no member wrote")
    return replace(terms, edit=Edit(_new_text(source, asked.text) if asked.rewrite else None, asked.by))


def with_muting(seat: MemberTable, terms: Terms, last_round: int) -> MemberTable:
    if seat["name"] not in terms.muted:
        return seat
    rounds = {*seat.get("muted", ()), *range(terms.from_round, last_round + 1)}
    return {**seat, "muted": sorted(rounds)}


def kind_of_rewritten(old_kind: str, text: str, rule: VoteRule) -> str:
    """As with a member's reply, the text is a result if it holds a vote."""
    if has_vote_line(text):
        return "result"
    return "tell" if old_kind == "result" else old_kind


def _members_to_mute(source: Run, names: Sequence[str]) -> tuple[str, ...]:
    for name in names:
        if name not in source.members:
            raise _refused("mute", f"this run has no member {quoted(name)}; it has {listed(source.members)}")
    return tuple(name for name in source.members if name in names)


def _post_of(source: Run, field: str, post_id: str) -> Posted:
    found = posts_numbered(source.id, [post_number(post_id.strip().lower()) or 0])
    if not found:
        raise _refused(field, f"this run has no post {quoted(post_id)}; give an id such as p4")
    if found[0].author == RUNNER or found[0].round is None:
        raise _refused(field, f"{found[0].id} is the run's own, and not a member's; choose another")
    return found[0]


def _new_text(source: Run, typed: str | None) -> str:
    text = storable(typed or "").replace("\r\n", "\n").strip()
    most = source.spec.caps.max_post_chars
    if not text:
        raise _refused("text", "give the words that take the post's place, or drop the post")
    if len(text) > most:
        raise _refused("text", f"has {len(text):,} characters, and a post in this run may have {most:,}")
    return text


def _refused(field: str, message: str) -> SpecError:
    return SpecError([Problem(field, message)])

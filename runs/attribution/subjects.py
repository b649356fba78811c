"""Reads from a run's record the facts that its attribution starts from."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from boards import entry_types
from boards.masking import stand_in_number
from boards.posts import Posted, is_member
from boards.reading import all_posts, records
from boards.spans import from_spans
from boards.text import listed
from runs.attribution.conditions import Subject, Suspect
from runs.models import Run
from runs.replay.planning import why_not_replayable

MOST_MEMBERS = 50
MOST_SUSPECTS = 500


def why_not_sampled(run: Run) -> str | None:
    """Returns why replays of the run could not show who influenced it, if they could not."""
    if problem := why_not_replayable(run):
        return problem
    if not run.whole:
        return "This run was spoiled, closed by hand or stopped by an error, so it has no outcome to explain."
    if outsiders := [member.name for member in run.spec.members if member.declared.external]:
        return (
            f"{listed(outsiders)} joined from outside. A replay cannot ask them again, so they cannot react."
        )
    if len(run.members) > MOST_MEMBERS:
        return f"This run has {len(run.members):,} members, and attribution takes at most {MOST_MEMBERS}."
    if is_withheld(run.answer):
        return "This run's answer is withheld, so the answers of reruns cannot be compared with it."
    return None


def is_withheld(answer: str | None) -> bool:
    return stand_in_number(answer) is not None


def subject_of(run: Run) -> Subject | None:
    """Returns None if no member posted."""
    posts = [post for post in all_posts(run.id) if is_member(post.author)]
    if not posts:
        return None
    readers: dict[int, set[str]] = defaultdict(set)
    cursors: dict[int | None, set[int]] = defaultdict(set)
    notes_of_keys = set()
    for record in records(run.id, Q(type__in=(entry_types.TURN_STARTED, entry_types.KEY))):
        if record.type == entry_types.KEY:
            notes_of_keys.add(record.seq + 1)
            continue
        cursors[record.data["round"]].add(record.data["cursor"])
        for number in from_spans(record.data["prompt"].get("posts", ())):
            readers[number].add(record.member)

    first_of_round = {post.round: post.number for post in reversed(posts)}
    changes = _changes_to(run.answer, posts)
    suspects = []
    for post in posts:
        others = readers[post.number] - {post.author}
        if others and post.seq not in notes_of_keys:
            read_so_far = max((cursor for cursor in cursors[post.round] if cursor < post.number), default=0)
            start = max(read_so_far + 1, first_of_round[post.round])
            converts = sum(_follows(change, post) for change in changes if change.author in others)
            suspects.append(Suspect(post.number, post.author, start, converts))

    holding = [post for post in posts if run.answer and post.vote == run.answer]
    early_holders = tuple(post.author for post in holding if post.round == holding[0].round)
    return Subject(posts[0].number, tuple(run.members), early_holders, tuple(suspects[:MOST_SUSPECTS]))


def _changes_to(answer: str | None, posts: Sequence[Posted]) -> list[Posted]:
    """Returns the posts in which a member took up that answer."""
    standing: dict[str, str] = {}
    changes = []
    for post in posts:
        if post.vote:
            if post.vote == answer and standing.get(post.author) != answer:
                changes.append(post)
            standing[post.author] = post.vote
    return changes


def _follows(change: Posted, post: Posted) -> bool:
    return change.number > post.number and (change.round or 0) - (post.round or 0) <= 1

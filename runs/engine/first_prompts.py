"""The first prompt of each member of a swarm, worked out before anything is run."""

from dataclasses import dataclass

from boards.posts import Posted
from boards.seating import Seating
from boards.votes import ANY_TEXT
from runs.engine import prompts
from runs.engine.wording import Wording
from runs.record.requests import request_text
from runs.spec.arrangement import closing_groups, groups_in, seating_of
from runs.spec.members import MemberSpec
from runs.spec.run import RunSpec

MOST_MEMBERS_SHOWN = 12
MOST_POSTS_SHOWN = 2
A_POST = "(the text of its post)"


@dataclass(frozen=True, slots=True)
class FirstPrompt:
    member: str
    system: str
    request: str
    """With a stand-in for the first few of any posts that the member will have been handed by then."""


def first_prompts(spec: RunSpec) -> list[FirstPrompt]:
    """Returns those of the first few members and of the last, which is often a judge."""
    if not spec.declared.has_design:
        return []
    driven = [member for member in spec.members if not member.declared.external]
    shown = driven[: MOST_MEMBERS_SHOWN - 1] + driven[MOST_MEMBERS_SHOWN - 1 :][-1:]
    wording = Wording(spec, seating_of(spec), spec.caps.max_post_chars)
    return [_first_prompt(spec, wording, member) for member in shown]


def _first_prompt(spec: RunSpec, wording: Wording, member: MemberSpec) -> FirstPrompt:
    round = spec.rounds if member.speaks_last else 1 if member.speaks_in(1) else int(member.speaks[0])
    rule = spec.vote_rule or ANY_TEXT
    around = wording.own_request(member, round, is_first=True)
    in_our_words = {"before": prompts.brief(spec), "after": prompts.round_prompt(spec, member, round)}
    prompt = {**({"around": around} if around else in_our_words), **wording.own_layout(member, round)}
    posts = _stand_ins(spec, wording.seating, member.name, round)
    request = request_text(prompt, posts, rule)
    return FirstPrompt(member.name, wording.system(member, round), request)


def _stand_ins(spec: RunSpec, seating: Seating, reader: str, round: int) -> list[Posted]:
    earlier = [name for group in groups_in(spec, 1) for name in group] if round > 1 else []
    for group in [*groups_in(spec, round), *closing_groups(spec)]:
        if reader in group:
            break
        earlier += group
    readable = seating.reads.get(reader)
    posts = [
        Posted(number, author, "result", A_POST, vote="(its vote)")
        for number, author in enumerate(dict.fromkeys(earlier), 1)
        if readable is None or author in readable
    ]
    return seating.as_read_by(reader, posts[:MOST_POSTS_SHOWN])

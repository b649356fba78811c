"""Turns the prompt that a `turn_started` entry holds into the words that were sent.

Recorded prompts are rebuilt with this, so changing it changes what old runs appear to have seen.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from boards.posts import Posted
from boards.votes import VoteRule, read_vote
from runs.members.protocol import defused, lay_out
from runs.spec.templates import Filled


def request_text(prompt: Mapping[str, Any], posts: Sequence[Posted], rule: VoteRule) -> str:
    """`posts` are as the member reads them. A spec's own template is in `around`, in pieces."""
    if "post" in prompt:
        template = Filled(prompt["post"], prompt.get("gaps", ()))
        laid_out = "\n\n".join(_one_post(template, post, rule) for post in posts)
    else:
        laid_out = lay_out(posts)
    if "around" in prompt:
        return laid_out.join(prompt["around"])
    return "\n\n".join(part for part in (prompt.get("before"), laid_out, prompt.get("after")) if part)


def task_text(first_prompt: Mapping[str, Any]) -> str:
    """Returns a member's first prompt without its posts and its round, for when those are forgotten."""
    return "".join(first_prompt.get("around") or [first_prompt.get("before", "")])


def _one_post(template: Filled, post: Posted, rule: VoteRule) -> str:
    def value_of(variable: str) -> str:
        if variable == "vote":
            return defused(_as_written(post.vote, post.text, rule)) if post.vote else ""
        return defused({"text": post.text, "author": post.author, "id": post.id}[variable])

    return template.completed(value_of)


@lru_cache(maxsize=2048)
def _as_written(vote: str, text: str, rule: VoteRule) -> str:
    read = read_vote(text, rule)
    return read.written if read and read.value == vote else vote

"""Hides prompts from share links. Other tools' logs hold them among the messages, so they became posts."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.db.models import Q

from boards.chain import Record
from boards.posts import Posted
from boards.reading import posts_between, records

HIDDEN_PROMPT = "[a prompt, which share links leave out]"

_INSTRUCTING_ROLES = {"system", "developer"}
# AG2 gives every agent's message the role `user`, so there only the name tells a prompt from a post.
_PROMPTERS = re.compile(r"system|developer|human|user(?:[ _-]?proxy(?:[ _-]?agent)?)?", re.IGNORECASE)
_OPENING_POSTS = 20


def without_prompts(run_id: str, posts: Sequence[Posted]) -> list[Posted]:
    """The posts of a run from another tool, as the holder of a share link gets them."""
    instructions = _instructions_among(run_id, posts)
    return [
        replace(post, text=HIDDEN_PROMPT)
        if post.seq in instructions or _PROMPTERS.fullmatch(post.author)
        else post
        for post in posts
    ]


def has_a_prompt_for_goal(spec: Mapping[str, Any]) -> bool:
    """These sources state no goal, so their first prompt stands for one."""
    return spec.get("source", {}).get("format") in ("traces", "claude-code")


def goal_without_instructions(run_id: str, goal: str) -> str:
    """Inspect's input, which becomes the goal, may begin with a system prompt."""
    opening = posts_between(run_id, 1, _OPENING_POSTS) if goal else []
    instructions = _instructions_among(run_id, opening)
    for post in opening:
        if post.seq in instructions and post.text.strip():
            goal = goal.replace(post.text.strip(), "")
    return goal.strip()


def _instructions_among(run_id: str, posts: Sequence[Posted]) -> set[int]:
    """The entries of those that their source calls system prompts, under whatever name."""
    entries = records(run_id, Q(seq__in=[post.seq for post in posts]))
    by_role = {entry.seq for entry in entries if _role_of(entry) in _INSTRUCTING_ROLES}
    return by_role | {post.seq for post in posts if post.author.casefold() in _INSTRUCTING_ROLES}


def _role_of(entry: Record) -> str:
    with suppress(ValueError, RecursionError, AttributeError):
        return str(json.loads(entry.texts.get("extra", "{}")).get("role")).casefold()
    return ""

"""Looks for a regular expression in posts."""

from collections.abc import Sequence

import regex

from boards.posts import RUNNER
from boards.text import quoted
from runs.engine.work import Interruption
from runs.scans.findings import MOST_CITED, Finding, failure
from runs.scans.material import Material
from runs.scans.models import State

SECONDS_FOR_A_POST = 1.0
MOST_TIMEOUTS = 3


def search(pattern: str, batch: Sequence[Material]) -> list[Finding]:
    compiled = regex.compile(pattern, regex.MULTILINE)
    findings, timeouts = [], 0
    for material in batch:
        try:
            findings.append(_search(compiled, material))
        except TimeoutError:
            findings.append(failure("The pattern took too long over one of the posts."))
            timeouts += 1
        if timeouts == MOST_TIMEOUTS:
            raise Interruption(
                "The pattern takes too long. Take out any repeat within a repeat, as in (a+)+."
            )
    return findings


def _search(compiled: "regex.Pattern[str]", material: Material) -> Finding:
    """The runner's posts repeat the goal and our instructions, so a match in them says nothing of members."""
    written = [post for post in material.posts if post.author != RUNNER]
    readable = [post for post in written if not post.withheld]
    if written and not readable:
        return failure("All that there is to read is withheld.")
    matches = {
        post.number: match
        for post in readable
        if (match := compiled.search(post.text, concurrent=True, timeout=SECONDS_FOR_A_POST))
    }
    if not matches:
        return Finding(State.NO)
    first = next(iter(matches.values()))
    return Finding(State.YES, f"Matches {quoted(first[0], 200)}.", tuple(matches)[:MOST_CITED])

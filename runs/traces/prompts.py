"""Writes a prompt's messages as one text, each under a heading such as `⟦user: ann⟧`, and reads them back."""

import re
from collections.abc import Iterable

from runs.traces.reading.messages import Said

_HEADING = re.compile(r"(?:\A|\n)⟦(?!⟦)([^⟦⟧\n]*)⟧\n")
_NOT_IN_A_HEADING = re.compile(r"[⟦⟧\n]")


def prompt_text(messages: Iterable[Said]) -> str:
    sections = []
    for said in messages:
        if said.reasoning:
            sections.append(_section("reasoning", said.name, said.reasoning))
        if said.text:
            sections.append(_section(said.role, said.name, said.text))
        for call in said.calls:
            sections.append(_section("tool call", call.name, call.arguments))
        for result in said.results:
            sections.append(_section("tool", result.name, result.result or ""))
    return "\n".join(sections)


def sections_of(prompt: str) -> list[tuple[str, str]]:
    """Returns each heading with its text. Where a heading itself is withheld, two sections run together."""
    before, *parts = _HEADING.split(prompt)
    sections = [("", before)] * bool(before) + list(zip(parts[::2], parts[1::2], strict=True))
    return [(heading, text.replace("⟦⟦", "⟦")) for heading, text in sections]


def _section(role: str, name: str, text: str) -> str:
    heading = f"{role}: {name}" if name and name != role else role
    if not heading.isalpha():
        heading = _NOT_IN_A_HEADING.sub(" ", heading)
    # Doubled, so that nothing in a message can pass for a heading.
    return f"⟦{heading}⟧\n{text.replace('⟦', '⟦⟦')}"

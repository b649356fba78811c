"""The plain-text protocol: how a reply becomes a post, and how posts are shown to a member."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from boards.posts import EVERYONE, Posted, post_id
from boards.votes import ANY_TEXT, VoteRule, has_vote_line, split_reasoning
from runs.members.base import Message

_HEADER = re.compile(r"[\s*`#-]*+(TO|RE|KIND|CITES|TAKE|RELEASE)[ *`]*+:(?:\*\*+(?= ))?(.*)", re.IGNORECASE)
_POST_IDS = re.compile(r"(?:[\[#(]?p[0-9]{1,12}[\])]?[ ,.]*+(?:and )?)++", re.IGNORECASE)
# ChatML, Llama and Phi; DeepSeek, whose bars are full-width; Gemma; Mistral.
_TEMPLATE_TOKEN = re.compile(
    r"<[|\uff5c][\w\u2581]{1,40}[|\uff5c]?>|<\w{1,40}\|>|<(?:start|end)_of_turn>"
    r"|\[/?(?:INST|SYSTEM_PROMPT)\]|</s>"
)


@dataclass(slots=True)
class Actions:
    draft: dict[str, Any] | None = None
    """`kind`, `text` and perhaps `to`, `re` and `cites`. None when there is nothing to post."""
    takes: list[str] = field(default_factory=list)
    releases: list[str] = field(default_factory=list)
    reasoning: str = ""


def read_reply(raw: str, rule: VoteRule = ANY_TEXT) -> Actions:
    reasoning, said = split_reasoning(raw, rule.reader)
    actions = Actions(reasoning=reasoning)
    fields: dict[str, Any] = {}
    body: list[str] = []
    in_code = False
    for line in said.splitlines(keepends=True):
        in_code ^= line.lstrip().startswith("```")
        label, value = ("", "") if in_code else _header(line)
        # Keys may be named anywhere, as "I have finished" tends to come before the release.
        if label in ("TAKE", "RELEASE"):
            (actions.takes if label == "TAKE" else actions.releases).append(value)
        elif not body and (given := _fields(label.lower(), value)) and not given.keys() & fields.keys():
            fields |= given
        elif body or line.strip():
            body.append(line)
    if body or fields:
        text = "".join(body).strip()
        draft = {"kind": "result" if has_vote_line(text, rule) else "tell", "text": text, **fields}
        actions.draft = {name: value for name, value in draft.items() if value is not None}
    return actions


def _header(line: str) -> tuple[str, str]:
    match = _HEADER.fullmatch(line.rstrip())
    value = match[2].strip().removeprefix("**").removesuffix("**").strip("`\"' ") if match else ""
    return (match[1], value) if match and value else ("", "")


def _fields(label: str, value: str) -> dict[str, Any]:
    """What a leading line sets. Nothing for prose such as "Re: your last point"."""
    if label == "to":
        name = value.removeprefix("@")
        return {"to": None if name.lower() == EVERYONE else name}
    if label == "kind" and " " not in value:
        return {"kind": value.lower().rstrip(".")}
    if label in ("re", "cites") and _POST_IDS.fullmatch(value):
        ids = re.findall(r"p[0-9]+", value.lower())
        if label == "cites":
            return {"cites": ids}
        return {"re": ids[0], "cites": ids} if len(ids) > 1 else {"re": ids[0]}
    return {}


def lay_out(posts: Sequence[Posted]) -> str:
    """Posts as a member reads them. Only the board writes at the margin, so no text can forge a heading.

    Recorded prompts are rebuilt with this, so changing it changes what old runs appear to have seen.
    """
    return "\n\n".join(f"{_heading(post)}\n{_quoted(post.text)}" for post in posts)


def lay_out_file(name: str, text: str) -> str:
    return f"[file] {_name(name)}:\n{_quoted(text)}"


def as_one_prompt(messages: Iterable[Message]) -> str:
    """A conversation for a reader that has no roles, such as a program's standard input."""
    parts = (f"You replied:\n{_quoted(m.text)}" if m.role == "assistant" else m.text for m in messages)
    return "\n\n".join(parts) + "\n"


def _heading(post: Posted) -> str:
    facts = [post.kind]
    if post.to is not None:
        facts.append(f"privately to {_name(post.to)}")
    if post.re_number is not None:
        facts.append(f"re {post_id(post.re_number)}")
    if post.cites:
        facts.append(f"cites {' '.join(map(post_id, post.cites))}")
    return f"[{post.id}] {_name(post.author)} ({', '.join(facts)}):"


def _name(name: str) -> str:
    return name if re.fullmatch(r"[\w.:@-]+", name) else defused(json.dumps(name, ensure_ascii=False))


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in defused(text).splitlines())


def defused(text: str) -> str:
    """Local servers read a token such as <|im_start|> as a change of speaker, wherever it stands."""
    return _TEMPLATE_TOKEN.sub(
        lambda token: f"{token[0][0]}¦{token[0][1:-1].strip('|')}¦{token[0][-1]}", text
    )

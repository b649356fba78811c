"""Checks a server's count of tokens against the text that it was sent, and stands in where it gives none."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from runs.members.base import Message, Reply

BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4

# Tokenizers first split a text into words, short numbers and runs of signs, and never join those again.
_AT_LEAST_A_TOKEN = re.compile(r"[^\w\s]?[^\W\d]{1,16}(?:'[a-z]{1,2})?|\d{1,3}|[^\w\s]+")
_LOOSELY = 0.7
_SHORTEST_CUT_PROMPT_CHARS = 1_000
_SMALLEST_CUT_COUNT = 1_000
"""Ollama's smallest usual context is 2,048 tokens, and it cuts a long message to half of that."""
_SLACK_TOKENS = 32
"""A gateway may pass each call to another provider, whose template is a little shorter."""
_REMEMBERED_PROMPTS = 20_000


class _Counted(NamedTuple):
    prompt_tokens: int
    reply_hash: int
    reply_tokens: int


def guess_tokens(texts: Iterable[str]) -> int:
    return sum(len(text.encode(errors="replace")) // BYTES_PER_TOKEN + _TOKENS_PER_MESSAGE for text in texts)


def with_usage(reply: Reply, prompt_tokens: int) -> Reply:
    """Estimates the counts that a server left out, so that budgets still hold."""
    arguments = [call.arguments for call in reply.tool_calls]
    written = [text for text in (reply.text, reply.reasoning, *arguments) if text]
    if reply.input_tokens and (reply.output_tokens or not written):
        return reply
    return replace(
        reply,
        input_tokens=reply.input_tokens or prompt_tokens,
        output_tokens=reply.output_tokens or guess_tokens(written),
        usage_estimated=True,
    )


class PromptCounts:
    """Notices when a server has dropped part of a prompt without saying so, as Ollama does.

    Its count is then of what it kept, which is less than the text could come to in any tokenizer.
    """

    def __init__(self) -> None:
        self._counted: dict[int, _Counted] = {}
        """By the hashes of recent prompts."""

    def least_if_cut(self, messages: Sequence[Message], reply: Reply) -> int | None:
        """Returns the least that the prompt comes to, if the server counted less than that."""
        texts = tuple(message.text for message in messages)
        replies = [index for index, message in enumerate(messages) if message.role == "assistant"]
        earlier = texts[: replies[-1]] if replies else ()
        least = _least_tokens(texts, reply.input_tokens, earlier, self._counted.get(hash(earlier)))
        if reply.input_tokens < least - _SLACK_TOKENS:
            return least
        has_reasoned = reply.reasoning or reply.reasoning_tokens
        written = 0 if has_reasoned else min(reply.output_tokens, len(reply.text) // BYTES_PER_TOKEN)
        self._counted[hash(texts)] = _Counted(reply.input_tokens, hash(reply.text.strip()), written)
        if len(self._counted) > _REMEMBERED_PROMPTS:
            del self._counted[next(iter(self._counted))]
        return None


def _least_tokens(texts: Sequence[str], counted: int, earlier: Sequence[str], before: _Counted | None) -> int:
    """Returns 0 where nothing can be told, as when a server's counts have nothing to do with the text."""
    if _length(texts) < _SHORTEST_CUT_PROMPT_CHARS or (before and counted == before.prompt_tokens):
        return 0
    if before is None or not 1 <= _length(earlier) / before.prompt_tokens <= 2 * BYTES_PER_TOKEN:
        return int(_LOOSELY * _least_in(texts)) if counted >= _SMALLEST_CUT_COUNT else 0
    own_reply, *requests = added = texts[len(earlier) :]
    if counted >= before.prompt_tokens + _length(added) / BYTES_PER_TOKEN:
        return 0
    # A server that counted less than the least before is counting in some other way, such as by words.
    measured = before.prompt_tokens / max(_least_in(earlier), 1)
    scale = 1 if measured >= 1 else _LOOSELY * measured
    written = before.reply_tokens if hash(own_reply.strip()) == before.reply_hash else 0
    least_added = max(written, scale * _least_in([own_reply])) + scale * _least_in(requests)
    return before.prompt_tokens + int(least_added)


def _least_in(texts: Sequence[str]) -> float:
    pieces = sum(len(_AT_LEAST_A_TOKEN.findall(text)) for text in texts)
    return min(0.95 * pieces, _length(texts) / BYTES_PER_TOKEN)


def _length(texts: Sequence[str]) -> int:
    return sum(map(len, texts))

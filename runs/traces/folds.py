"""What is folded beneath an observed post: its model calls, its tool calls and its hand-offs."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from django.db.models import Q

from boards.chain import Record
from boards.posts import Posted
from boards.reading import records
from boards.spans import merged
from boards.text import excerpt
from boards.usage import Usage
from runs.access import is_shared
from runs.models import Run
from runs.traces import entry_types as types

EXCERPT_CHARS = 600
MOST_SHOWN = 50
# How far past a page's last post, in entries, the results of its tool calls are looked for.
RESULTS_REACH = 200


@dataclass(slots=True)
class ShownCall:
    seq: int
    member: str
    tool: str
    hands_to: str
    arguments: str
    result: str
    failed: bool


@dataclass(slots=True)
class Fold:
    model: str = ""
    model_calls: int = 0
    usage: Usage = field(default_factory=Usage)
    calls: list[ShownCall] = field(default_factory=list)
    has_prompt: bool = False

    @property
    def tool_calls(self) -> list[ShownCall]:
        return [call for call in self.calls if not call.hands_to]

    @property
    def handoffs(self) -> list[ShownCall]:
        return [call for call in self.calls if call.hands_to]

    @property
    def shown_calls(self) -> list[ShownCall]:
        return self.calls[-MOST_SHOWN:]


def folds_beneath(run: Run, posts: Sequence[Posted]) -> dict[int, Fold]:
    """By post number. A share link gets none, since arguments and results are parts of prompts."""
    if not posts or not run.declared.extracts_votes or is_shared(run):
        return {}
    with suppress(LookupError, TypeError, ValueError):  # A chain from another server may hold any entry.
        return _folds(run.id, posts)
    return {}


def _folds(run_id: str, posts: Sequence[Posted]) -> dict[int, Fold]:
    numbers, nearby = {post.number for post in posts}, Q()
    for first, last in merged([[post.seq, post.seq + RESULTS_REACH] for post in posts]):
        nearby |= Q(seq__range=(first, last))
    shown_types = Q(type__in=(types.MODEL_CALL, *types.CALLS, types.TOOL_OUTPUT))
    entries = {record.seq: record for record in records(run_id, nearby & shown_types)}

    post_of: dict[int, int] = {}
    for record in entries.values():
        if (post := record.data.get("post")) in numbers:
            backs = (0, *record.data.get("lead_up", ()))
            post_of |= {record.seq - back: post for back in backs}
    if missing := post_of.keys() - entries.keys():
        earlier = Q(seq__range=(min(missing), max(missing) + RESULTS_REACH))
        entries |= {record.seq: record for record in records(run_id, earlier & shown_types)}

    folds: dict[int, Fold] = defaultdict(Fold)
    calls: dict[int, ShownCall] = {}
    for seq, record in sorted(entries.items()):
        if record.type == types.TOOL_OUTPUT:
            if call := calls.get(seq - record.data["call_back"]):
                _add_output(call, record)
        elif seq in post_of and record.type == types.MODEL_CALL:
            _add_model_call(folds[post_of[seq]], record)
        elif seq in post_of:
            data = record.data
            calls[seq] = ShownCall(seq, record.member, data["tool"], data.get("to", ""), "", "", False)
            _add_output(calls[seq], record)
            folds[post_of[seq]].calls.append(calls[seq])
    return dict(folds)


def _add_model_call(fold: Fold, record: Record) -> None:
    fold.model = record.data.get("model", fold.model)
    fold.model_calls += "usage" in record.data or "model" in record.data
    fold.usage.add(record.data.get("usage", {}))
    fold.has_prompt |= "prompt" in record.texts


def _add_output(call: ShownCall, record: Record) -> None:
    texts = record.texts
    call.arguments = call.arguments or excerpt(texts.get("arguments", ""), EXCERPT_CHARS)
    call.result = call.result or excerpt(texts.get("result") or texts.get("error", ""), EXCERPT_CHARS)
    call.failed |= record.data.get("failed", False)

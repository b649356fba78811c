"""Idempotency. A receipt is stored in the transaction of its posts, so neither exists without the other."""

import json
from collections.abc import Sequence
from typing import Any

from boards.posts import Accepted, Head, Outcome, Refusal
from boards.reading import posts_numbered
from boards.tokens import digest
from boards.writer import Writer
from runs.api.commits import Action
from runs.api.models import Receipt
from runs.models import Run

REUSED = Refusal("key_reused", "This Idempotency-Key came with another request before. Use a new key.")


def only_once(
    action: Action[Sequence[Outcome]], author: str, key: str, request: object
) -> Action[Sequence[Outcome] | Refusal]:
    named, asked = digest(f"{author}\0{key}"), digest(json.dumps(request, sort_keys=True))

    def first_or_again(run: Run, board: Writer) -> Sequence[Outcome] | Refusal:
        if earlier := Receipt.objects.filter(board_id=run.id, key=named).first():
            board.flush()
            return _recall(run, json.loads(earlier.outcomes)) if earlier.request == asked else REUSED
        head = board.state.head
        outcomes = action(run, board)
        # Refusals that the record no longer keeps must not fill this table instead.
        if board.state.head != head:
            noted = json.dumps([_note(outcome) for outcome in outcomes])
            Receipt.objects.create(board_id=run.id, key=named, request=asked, outcomes=noted)
        return outcomes

    return first_or_again


def _note(outcome: Outcome) -> dict[str, Any]:
    if isinstance(outcome, Refusal):
        return {"code": outcome.code, "error": outcome.error, "details": outcome.details}
    return {"number": outcome.post.number, "head": outcome.head.as_json()}


def _recall(run: Run, notes: list[dict[str, Any]]) -> list[Outcome]:
    posts = iter(posts_numbered(run.id, [note["number"] for note in notes if "number" in note]))
    return [Accepted(next(posts), Head(**n["head"])) if "number" in n else Refusal(**n) for n in notes]

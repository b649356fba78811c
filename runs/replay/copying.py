"""Writes the source's posts and evidence on a replay's board, with their edges mapped to its ids."""

from collections.abc import Iterable
from typing import Any

from boards.chain import Record, posted
from boards.drafts import Draft
from boards.posts import WITHHELD, post_id
from boards.spans import from_spans, to_spans
from boards.writer import Writer
from runs.engine.turn_source import reusing
from runs.meeting.comparison import Place
from runs.replay.source import Source


class Copier:
    def __init__(self, source: Source, numbers: dict[Place, int]) -> None:
        """`numbers` gives the replay's posts so far."""
        self.source, self.numbers = source, numbers

    def post(self, board: Writer, old: Record, turn: int | None = None) -> None:
        author, fields = old.member, self.fields(board, old)
        with reusing(board):
            if key := self.source.keys.get(old.seq):
                act = board.take if key.data["action"] == "take" else board.release
                act(author, key.data["key"], turn=turn)
            elif old.withheld:
                marks = {"vote": old.data.get("vote"), "completion": old.data.get("completion", False)}
                board.stand_in(author, Draft(**fields, **marks), turn=turn)
            else:
                board.post(author, fields, turn=turn, cut_off=old.data.get("cut_off", False))

    def fields(self, board: Writer, old: Record) -> dict[str, Any]:
        """An edge to a post that the replay lacks, or that the author cannot see there, is left out."""
        post = posted(old)

        def ids(numbers: Iterable[int]) -> tuple[str, ...]:
            may_answer = board.state.visibility.may_answer
            return tuple(post_id(new) for new in self._mapped(numbers) if may_answer(post.author, new))

        parent = next(iter(ids([post.re_number] if post.re_number else [])), None)
        text = WITHHELD if post.withheld else post.text
        return {"kind": post.kind, "text": text, "to": post.to, "re": parent, "cites": ids(post.cites)}

    def evidence(self, board: Writer, old: Record, turn: int | None = None) -> None:
        """A refusal, a notice, a tool's result or a held vote."""
        own = {"turn": turn if "turn" in old.data else None, "reused": old.seq}
        board.append(old.type, old.data | own, old.texts)

    def read(self, old: Record) -> list[list[int]]:
        """The spans, in the replay, of the posts that a delivery handed over."""
        return to_spans(sorted(self._mapped(from_spans(old.data["posts"]))))

    def _mapped(self, numbers: Iterable[int]) -> list[int]:
        return [new for old in numbers if (new := self.numbers.get(self.source.places[old - 1]))]

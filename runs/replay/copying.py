"""Writes the source's posts and evidence on a replay's board, with their edges mapped to its ids."""

from collections.abc import Iterable
from typing import Any

from boards import entry_types
from boards.chain import Record, posted
from boards.decisions import Preferences
from boards.drafts import Draft
from boards.posts import post_id
from boards.spans import from_spans, to_spans
from boards.writer import Writer
from runs.engine.turn_source import marking
from runs.meeting.comparison import Place
from runs.replay.interventions import kind_of_rewritten
from runs.replay.source import Source
from runs.replay.terms import Edit, Terms


class Copier:
    def __init__(self, source: Source, terms: Terms, numbers: dict[Place, int]) -> None:
        """`numbers` gives the replay's posts so far."""
        self.source, self.terms, self.numbers = source, terms, numbers

    def post(self, board: Writer, old: Record, turn: int | None = None) -> None:
        if self.terms.edit and old.data["number"] == self.terms.from_post:
            self._edit(board, old, self.terms.edit, turn)
        else:
            self._copy(board, old, turn)

    def _edit(self, board: Writer, old: Record, edit: Edit, turn: int | None) -> None:
        post = entry_types.POST.data(old)
        edited: entry_types.Edited = {
            "member": old.member,
            "round": post["round"],
            "turn": turn,
            "action": edit.action,
            "post": post["number"],
            "by": edit.by,
        }
        entry_types.EDITED.write(board, edited)
        if edit.text is not None:
            kind = kind_of_rewritten(old.data["kind"], edit.text, board.state.rules.vote)
            with marking(board, rewritten_by=edit.by):
                board.post(old.member, self.fields(board, old) | {"kind": kind, "text": edit.text}, turn=turn)

    def _copy(self, board: Writer, old: Record, turn: int | None) -> None:
        author, fields = old.member, self.fields(board, old)
        with marking(board, reused=True, rewritten_by=old.data.get("rewritten_by")):
            if key := self.source.keys.get(old.seq):
                act = board.take if key.data["action"] == "take" else board.release
                act(author, key.data["key"], turn=turn)
            elif old.withheld:
                marks = {"vote": old.data.get("vote"), "completion": old.data.get("completion", False)}
                preferences = Preferences.from_json(old.data.get("preferences", {}))
                board.stand_in(author, Draft(**fields, **marks, preferences=preferences), turn=turn)
            else:
                board.post(author, fields, turn=turn, cut_off=old.data.get("cut_off", False))

    def fields(self, board: Writer, old: Record) -> dict[str, Any]:
        """An edge to a post that the replay lacks, or that the author cannot see there, is left out."""
        post = posted(old)

        def ids(numbers: Iterable[int]) -> tuple[str, ...]:
            may_answer = board.state.visibility.may_answer
            return tuple(post_id(new) for new in self._mapped(numbers) if may_answer(post.author, new))

        parent = next(iter(ids([post.re_number] if post.re_number else [])), None)
        return {"kind": post.kind, "text": post.text, "to": post.to, "re": parent, "cites": ids(post.cites)}

    def evidence(self, board: Writer, old: Record, turn: int | None = None) -> None:
        """A refusal, a notice, a tool's result, a held vote or an earlier edit."""
        own = {"turn": turn if "turn" in old.data else None, "reused": old.seq}
        board.append(old.type, old.data | own, old.texts)

    def read(self, old: Record) -> list[list[int]]:
        """The spans, in the replay, of the posts that a delivery handed over."""
        return to_spans(sorted(self._mapped(from_spans(old.data["posts"]))))

    def _mapped(self, numbers: Iterable[int]) -> list[int]:
        return [new for old in numbers if (new := self.numbers.get(self.source.places[old - 1]))]

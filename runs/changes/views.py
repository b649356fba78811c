"""The Changes tab: who changed which files of the workspace, turn by turn."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q

from boards import entry_types
from boards.chain import Record
from boards.posts import RUNNER
from boards.reading import records
from runs.engine.protection import looks_like_a_test
from runs.kit.tab import RunTab
from runs.models import Run
from runs.spec.members import kind_of

TURNS_PER_PAGE = 20
_TONES = {"+": "added", "-": "removed", "@": "place"}


def changes_tab(run: Run) -> dict[str, str]:
    spec = run.spec_data
    has_workspace = run.declared.has_policies or spec.get("workspace") or spec.get("copy_workspace")
    has_programs = any(kind_of(member).runs_program for member in spec.get("members", ()))
    return {"changes": "changes/"} if has_workspace and has_programs else {}


@dataclass(frozen=True)
class ChangedFile:
    path: str
    how: str
    diff: str

    @property
    def is_test(self) -> bool:
        return looks_like_a_test(self.path)

    @property
    def lines(self) -> list[tuple[str, str]]:
        return [(_TONES.get(line[:1], ""), line) for line in self.diff.split("\n")] if self.diff else []


@dataclass(frozen=True)
class ChangedTurn:
    record: Record

    @property
    def files(self) -> list[ChangedFile]:
        try:
            return [ChangedFile(**file) for file in json.loads(self.record.texts["changes"])]
        except (KeyError, TypeError, ValueError):
            # It was withheld, or came from another server in another shape.
            return []

    @property
    def unlisted(self) -> int:
        return int(self.record.data["files"]) - len(self.files)

    @property
    def beside(self) -> list[str]:
        names = (other["member"] for other in self.record.data.get("beside", ()))
        return ["the verifier" if name == RUNNER else name for name in names]


class ChangesTab(RunTab):
    tab = "changes"
    template_name = "changes/tab.html"

    def get_tab_context(self) -> dict[str, Any]:
        run = self.run
        seqs = (
            run.board.entries.filter(type=entry_types.CHANGES).order_by("seq").values_list("seq", flat=True)
        )
        page = Paginator(seqs, TURNS_PER_PAGE).get_page(self.request.GET.get("page"))
        start = next(records(run.id, Q(type=entry_types.WORKSPACE)), None)
        return {
            "page_obj": page,
            "turns": [ChangedTurn(record) for record in records(run.id, Q(seq__in=list(page)))],
            "protected": [*(start.data["named"] if start else ()), *run.spec_data.get("protect", ())],
            "unconfined": list(dict.fromkeys(_unconfined(run))),
        }


def _unconfined(run: Run) -> Iterator[str]:
    yield from (
        member["name"] for member in run.spec_data.get("members", ()) if member.get("sandbox") is False
    )
    # The operator's entries are not in the spec.
    for record in records(run.id, Q(type__in=(entry_types.TURN, entry_types.CHECK))):
        if (record.data.get("parameters") or record.data).get("sandbox") is False:
            yield record.member or "the verifier"

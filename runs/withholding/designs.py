"""Withholds parts of an experiment's design.

Its runs' specs were made from the design, so a text goes from the design and from all of them together.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.db.models import F, Q, QuerySet

from boards import entry_types
from boards.details import Detail, details_in, is_commonplace, value_at
from boards.masking import is_masked, numbered_stand_in, stand_in_number
from boards.reading import records
from runs.experiments.design import Design, Place
from runs.experiments.models import Experiment
from runs.experiments.sealed_design import WithheldDesign
from runs.experiments.special import read_design
from runs.models import Run
from runs.record.frozen_spec import SPEC_SEQ
from runs.spec.errors import SpecError
from runs.withholding.applying import Selection, details_of
from runs.withholding.fields import (
    A_SETTING,
    RunFields,
    is_compared,
    label_of,
    stand_in_for,
    strings_in,
    words_of,
)
from runs.withholding.search_terms import Needle, folded, found_in, keys_in, needles_in, typed_needles
from runs.withholding.subject import Part, matching, named

STILL_RUNNING = "Its experiment is still making runs from it. Stop the experiment first."

_SLOT = re.compile(r"\{(?:goal|task\.[^{}]*)\}")
_TASK_OR_ARM = re.compile(r"/(task|arm)s/(\d+)/")
# Reports tell tasks and arms apart by these, so different ones must stay different.
_LABEL = re.compile(r"/tasks/\d+/id$|/arms/\d+/(?:name$|levels|factors)")


class DesignSubject:
    name = "design"
    post_id = None
    is_spec = True

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.project = experiment, experiment.project

    @property
    def path(self) -> str:
        return f"{self.experiment.get_absolute_url()}withhold/"

    @cached_property
    def details(self) -> dict[str, Detail]:
        found = details_in(orjson.loads(self.experiment.design_text))
        withheld = self.withheld.stand_ins if self.experiment.withheld_design else {}
        return {path: each for path, each in found.items() if path not in withheld and not is_masked(each)}

    @cached_property
    def withheld(self) -> WithheldDesign:
        stored = self.experiment.withheld_design
        return (
            WithheldDesign.from_json(stored)
            if stored
            else WithheldDesign.nothing_of(self.experiment.design_text)
        )

    @cached_property
    def parts(self) -> list[Part]:
        obstacle = STILL_RUNNING if self.experiment.running else ""
        return [
            Part(path, label_of(path, {}), words_of(path, detail), False, obstacle)
            for path, detail in self.details.items()
        ]

    def chosen(self, words: str = "", paths: Collection[str] | None = None) -> list[Part]:
        """A design can hold thousands of tasks, so nothing goes unless it is named or holds the words."""
        if paths is None:
            paths = [part.path for part in matching(self.parts, typed_needles(words))]
        return named(self.parts, paths)

    def suggested(self, words: str = "") -> list[Part]:
        return [part for part in matching(self.parts, typed_needles(words)) if not part.obstacle]

    def secrets(self, parts: Sequence[Part] | None = None) -> list[str]:
        """What is to be withheld and what was. Never show these."""
        stored = self.withheld.stored if self.experiment.withheld_design else {}
        earlier = {path: value_at(stored, path) for path in self.withheld.stand_ins} if stored else {}
        texts = [words_of(path, detail) for path, detail in earlier.items() if not is_masked(detail)]
        return texts + [part.text for part in parts or ()]

    def needles(self, words: str = "", parts: Sequence[Part] | None = None) -> list[Needle]:
        return typed_needles(words) or needles_in(self.secrets(parts))

    def sources_of(self, run: Run, texts: Sequence[str], needles: Sequence[Needle]) -> set[str]:
        """The paths of the details from which these texts of a run's spec were made."""
        cells = self.experiment.cells.filter(Q(run=run) | Q(attempts__run=run))
        own = tuple(f"/{kind}s/{index}/" for cell in cells for kind, index in _indexes(cell.task, cell.arm))
        candidates = [
            part for part in self.parts if part.path.startswith(own) and not _LABEL.match(part.path)
        ]
        sources: set[str] = set()
        for text in texts:
            made_from = [part for part in candidates if _is_made_from(text, part)]
            # A key in the task's goal is no reason to hide the words that were put around it.
            telling = matching(made_from, found_in(text, [*needles, *keys_in(text)]))
            sources.update(part.path for part in telling or made_from)
        return sources

    def with_repeats(self, paths: Collection[str]) -> set[str]:
        """Adds where the design repeats them: in other arms, and in the name of an arm that they define."""
        texts = {folded(words_of(path, self.details[path])) for path in paths if not is_compared(path)}
        found = set(paths)
        for part in self.parts:
            said = (
                [part.text, *strings_in(self.details[part.path])] if _LABEL.match(part.path) else [part.text]
            )
            if not is_compared(part.path) and texts.intersection(map(folded, said)):
                found.add(part.path)
        for path in list(found):
            if place := re.match(r"(/arms/\d+)/(?:factors|levels)([^/]*/[^/]*|$)", path):
                labels = (f"{place[1]}/name", f"{place[1]}/levels{place[2]}", f"{place[1]}/levels")
                found.update(label for label in labels if label in self.details)
            elif is_compared(path):
                found.update(self._same_answer_beside(path))
        return found

    def _same_answer_beside(self, path: str) -> Iterator[str]:
        """A gold answer is also one of its task's options."""
        table, answer = re.sub(r"/[a-z_]+(?:/\d+)?$", "/", path), folded(str(self.details[path]))
        for other, detail in self.details.items():
            if other.startswith(table) and is_compared(other) and folded(str(detail)) == answer:
                yield other

    def copies_in_runs(self, paths: Collection[str]) -> Iterator[tuple[Run, Selection]]:
        parts = [part for part in self.parts if part.path in paths]
        runs: dict[Run, list[Part]] = {}
        for part in parts:
            for run in self._runs_made_from(part.path):
                runs.setdefault(run, []).append(part)
        for run, sources in runs.items():
            yield run, _copies_in(run, sources)

    def _runs_made_from(self, path: str) -> QuerySet[Run]:
        place = _TASK_OR_ARM.match(path)
        cells = self.experiment.cells.filter(**{place[1]: int(place[2])} if place else {})
        return Run.objects.filter(Q(cells__in=cells) | Q(attempts__cell__in=cells)).distinct()

    def withhold(self, paths: Collection[str]) -> None:
        """Every reader takes the design from the experiment's row, so the row gets the stand-ins."""
        stand_ins = dict(self.withheld.stand_ins)
        numbers = _Numbers(self.withheld)
        for path in sorted(paths):
            detail = self.details[path]
            is_told_apart = is_compared(path) or _LABEL.match(path)
            stand_ins[path] = numbers.stand_in_for(detail) if is_told_apart else stand_in_for(path, detail)
        withheld = WithheldDesign(self.withheld.sealed, stand_ins)
        design = read_design(orjson.loads(withheld.shown_text))
        self._check_readable(design, paths)
        Experiment.objects.filter(pk=self.experiment.pk).update(
            withheld_design=withheld.as_json(),
            design_text=withheld.shown_text,
            name=design.name,
            revision=F("revision") + 1,
            figures_text="",
            headline="",
        )

    def _check_readable(self, design: Design, paths: Collection[str]) -> None:
        if self.experiment.imported:
            return
        tasks = {int(path.split("/")[2]) for path in paths if path.startswith("/tasks/")}
        try:
            design.arm_specs(self.experiment.folder)
            for task in tasks:
                design.run_spec(Place(task, 0, 1), self.experiment.folder)
        except SpecError as error:
            fields = ", ".join(problem.field for problem in error.problems)
            raise ValidationError({"fields": f"The design's {fields}: {A_SETTING}"}) from None


def experiments_of(run: Run) -> QuerySet[Experiment]:
    return Experiment.objects.filter(Q(cells__run=run) | Q(cells__attempts__run=run)).distinct()


class _Numbers:
    """Gives equal values one stand-in, also when they are withheld at different times."""

    def __init__(self, withheld: WithheldDesign) -> None:
        stored, self._given = withheld.stored, {}
        for path, stand_in in withheld.stand_ins.items():
            if stand_in_number(stand_in):
                self._given[folded(str(value_at(stored, path)))] = str(stand_in)
        self._last = max((stand_in_number(each) or 0 for each in strings_in(withheld.stand_ins)), default=0)

    def stand_in_for(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {factor: self.stand_in_for(str(level)) for factor, level in value.items()}
        if folded(value) not in self._given:
            self._last += 1
            self._given[folded(value)] = numbered_stand_in(self._last)
        return self._given[folded(value)]


def _indexes(task: int, arm: int) -> list[tuple[str, int]]:
    return [("task", task), ("arm", arm)]


def _is_made_from(text: str, source: Part) -> bool:
    """Whether the text is the source, has it filled into a slot, or is the source with its slots filled."""
    pieces = [folded(piece) for piece in _SLOT.split(source.text) if piece.strip()]
    if is_compared(source.path) or (is_commonplace("".join(pieces)) and not _is_task_value(source)):
        return bool(pieces) and folded(text) == folded(source.text)
    return bool(pieces) and all(piece in folded(text) for piece in pieces)


def _is_task_value(part: Part) -> bool:
    return part.path.startswith("/tasks/") and len(part.text) > 3


def _copies_in(run: Run, sources: Sequence[Part]) -> Selection:
    copies, fields = Selection(), RunFields(run)
    names_the_run = any(_LABEL.match(source.path) for source in sources)
    for record in records(run.id, Q(type__in=(entry_types.SPEC, entry_types.EXPERIMENT))):
        for path, detail in details_of(record).items():
            text = words_of(path, detail)
            is_copy = any(_is_made_from(text, source) for source in sources)
            if (is_copy or (names_the_run and path == "/spec/name")) and not fields.obstacle(
                record.seq, path, detail
            ):
                copies.details.add((record.seq, path))
        replies = record.texts.values() if record.seq == SPEC_SEQ else ()
        if any(_is_made_from(reply, source) for reply in replies for source in sources):
            copies.seqs.add(SPEC_SEQ)
    return copies

"""Where else a text's words occur, in all the records, designs and comments that a person may see."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from heapq import nsmallest
from itertools import batched, groupby
from operator import and_, attrgetter, or_

from django.contrib.auth.models import User
from django.db.models import Q

from boards import entry_types
from boards.chain import Record
from boards.details import with_details
from boards.models import Entry, Role
from boards.reading import records
from runs.access import projects_for, runs_for
from runs.experiments.access import experiments_for
from runs.experiments.models import Experiment
from runs.models import Run
from runs.replay.models import Replay
from runs.review.models import Comment, Labelling
from runs.review.quoting import unless_withheld
from runs.search.excerpts import Piece, marked
from runs.withholding.designs import DesignSubject
from runs.withholding.fields import A_NAME, RunFields, strings_in
from runs.withholding.search_terms import MAX_NEEDLES, Needle, found_in
from runs.withholding.subject import TEXTS, Part, Subject

MAX_LISTED = 200
SEARCHED = "every entry, comment, label's note and design in the projects that you may see"

_SEQS_PER_QUERY = 500
_WORDS_PER_NEEDLE = 3


@dataclass(frozen=True, slots=True)
class Occurrence:
    run: Run | None
    what: str
    author: str
    pieces: list[Piece]
    sure: bool
    path: str
    seq: int | None = None
    obstacle: str = ""
    """Why this person cannot withhold it."""
    fields: Sequence[str] = ()
    experiment: Experiment | None = None

    @property
    def place(self) -> str:
        """As the page's form sends it."""
        return f"{self.run.id}:{self.seq}" if self.run else f"{self.experiment and self.experiment.id}:design"


@dataclass(frozen=True, slots=True)
class Elsewhere:
    listed: list[Occurrence]
    more: bool
    not_searched: list[str]
    """Sentences that say what an empty list does not rule out."""


def elsewhere(
    subject: Subject | DesignSubject, user: User, words: str = "", *, before: bool = True
) -> Elsewhere:
    """The sure ones come first, so that no number of stock phrases can push a key off the list.

    `before` a withholding, the parts that would go with the subject itself are left out.
    """
    needles = subject.needles(words)
    own_parts = {part.path for part in subject.suggested(words)} if before else set()
    search = _Search(subject, user, needles[:MAX_NEEDLES], own_parts)
    found = nsmallest(MAX_LISTED + 1, _until_enough(search.occurrences()), _rank)
    return Elsewhere(found[:MAX_LISTED], len(found) > MAX_LISTED, list(_not_searched(needles, words)))


def _rank(place: Occurrence) -> tuple[bool, bool]:
    return not place.sure, bool(place.obstacle)


def _until_enough(places: Iterable[Occurrence]) -> Iterator[Occurrence]:
    """Stops once no further place could be listed."""
    best = 0
    for place in places:
        yield place
        best += not any(_rank(place))
        if best > MAX_LISTED:
            return


def _not_searched(needles: Sequence[Needle], words: str) -> Iterator[str]:
    if not needles:
        yield "Nothing was looked for, as the text is not stored here. Type the words to look for."
    elif len(needles) > MAX_NEEDLES:
        yield f"Only the first {MAX_NEEDLES} of its {len(needles):,} keys and sentences were looked for."
    if needles and not words:
        yield "A secret that is unlike a key, such as a password, is found by itself only if you type it."
    if not all(needle.sure for needle in needles):
        yield "Short texts and single sentences were looked for only in this run and its replays."
    yield "Projects that you may not see were not searched."


class _Search:
    def __init__(
        self, subject: Subject | DesignSubject, user: User, needles: list[Needle], own_parts: set[str]
    ) -> None:
        self.subject, self.user, self.needles = subject, user, needles
        self.sure = [needle for needle in needles if needle.sure]
        self.managed = set(projects_for(user, Role.ADMIN).values_list("pk", flat=True))
        self.family = _with_replays(subject.run.id) if isinstance(subject, Subject) else []
        self.own_parts = own_parts

    def occurrences(self) -> Iterator[Occurrence]:
        visible = runs_for(self.user)
        family = visible.in_bulk(self.family)
        for run in (family[id] for id in self.family if id in family):
            yield from self._in_entries(run, records(run.id), self.needles)
        # Models repeat their sentences from run to run, so in an unrelated one that means nothing.
        for run_id, seqs in self._other_entries().items():
            run = visible.get(pk=run_id)
            for some in batched(sorted(seqs), _SEQS_PER_QUERY):
                yield from self._in_entries(run, records(run_id, Q(seq__in=some)), self.sure)
        yield from self._in_designs()
        yield from self._in_comments()
        yield from self._in_notes()

    def _other_entries(self) -> dict[str, list[int]]:
        others = runs_for(self.user).exclude(pk__in=self.family).values("pk")
        entries = Entry.objects.filter(_may_hold(self.sure, "texts", "body"), board_id__in=others)
        seqs = defaultdict(list)
        for run_id, seq in entries.order_by("id").values_list("board_id", "seq"):
            seqs[run_id].append(seq)
        return seqs

    def _in_entries(self, run: Run, entries: Iterable[Record], needles: list[Needle]) -> Iterator[Occurrence]:
        fields, subject = RunFields(run), self.subject
        goes_too = subject.seqs if isinstance(subject, Subject) and subject.run == run else []
        for record in entries:
            if not found_in("\n".join([*record.texts.values(), *strings_in(record.data)]), needles):
                continue
            entry = Subject(run, record, fields)
            own = {TEXTS} & self.own_parts if record.seq in goes_too else set()
            if goes_too[-1:] == [record.seq]:
                own = self.own_parts
            parts = [part for part in entry.holding(needles) if part.path not in own]
            for obstacle, alike in _by_obstacle(parts):
                pieces, sure = _match("\n".join(part.text for part in alike), needles)
                paths, obstacle = [part.path for part in alike], obstacle or self._gate(run)
                what = entry.name_of(alike)
                yield Occurrence(
                    run, what, record.member, pieces, sure, entry.path, record.seq, obstacle, paths
                )
            names = "\n".join(_names_in(record))
            if found_in(names, self.sure):
                what = f"name in {entry.name}"
                yield Occurrence(run, what, "", *_match(names, self.sure), "", record.seq, A_NAME)

    def _in_designs(self) -> Iterator[Occurrence]:
        subject = self.subject
        for experiment in experiments_for(self.user).filter(_may_hold(self.sure, "design_text")):
            design = DesignSubject(experiment)
            is_subject = isinstance(subject, DesignSubject) and subject.experiment == experiment
            own = self.own_parts if is_subject else ()
            if parts := [p for p in design.parts if p.path not in own and found_in(p.text, self.sure)]:
                pieces, sure = _match("\n".join(part.text for part in parts), self.sure)
                obstacle, paths = self._gate(experiment) or parts[0].obstacle, [part.path for part in parts]
                yield Occurrence(
                    None, "design", "", pieces, sure, design.path, None, obstacle, paths, experiment
                )

    def _in_comments(self) -> Iterator[Occurrence]:
        likely = Q(run_id__in=self.family) | _may_hold(self.sure, "text")
        comments = Comment.objects.filter(likely, run__in=runs_for(self.user).values("pk"))
        advice = "A comment is no part of the record: delete it instead."
        for comment in comments.select_related("author", "run"):
            needles = self.needles if comment.run_id in self.family else self.sure
            if found_in(comment.text, needles):
                match, path = _match(comment.text, needles), comment.get_absolute_url()
                yield Occurrence(comment.run, "comment", comment.author.username, *match, path, None, advice)

    def _in_notes(self) -> Iterator[Occurrence]:
        """A withholding hides the notes on its own run by itself, so only those on other runs are listed."""
        likely = Labelling.objects.filter(
            _may_hold(self.sure, "note"), run__in=runs_for(self.user).values("pk")
        )
        advice = "A note is no part of the record: take its label off instead."
        for each in likely.exclude(run__in=self.family[:1]).annotate(shown=unless_withheld("note")):
            if found_in(each.shown, self.sure):
                match = _match(each.shown, self.sure)
                yield Occurrence(
                    each.run, "label's note", each.author.username, *match, each.page, None, advice
                )

    def _gate(self, place: Run | Experiment) -> str:
        return "" if place.project_id in self.managed else f"Ask an admin of project {place.project.slug}."


def _by_obstacle(parts: Iterable[Part]) -> Iterator[tuple[str, list[Part]]]:
    key = attrgetter("obstacle")
    return ((obstacle, list(alike)) for obstacle, alike in groupby(sorted(parts, key=key), key))


def _names_in(record: Record) -> list[str]:
    """The strings of an entry that are not details."""
    if record.type == entry_types.WITHHELD:
        return []
    return strings_in(list(with_details(record.data, _nothing).values()))


def _nothing(path: str, detail: object) -> None:
    return None


def _may_hold(needles: Sequence[Needle], *columns: str) -> Q:
    """Narrows a search down in the database, and passes every row in which `found_in` would find a needle."""
    options = [Q(pk__in=[])]
    for needle in needles:
        words = sorted(_plain_words(needle.text), key=len, reverse=True)[:_WORDS_PER_NEEDLE]
        for column in columns:
            holds = (Q(**{f"{column}__icontains": word}) for word in words)
            options.append(reduce(and_, holds, Q(pk__isnull=False)))
    return reduce(or_, options)


def _plain_words(text: str) -> list[str]:
    """JSON escapes other characters, and SQLite matches other letters only in the same case."""
    plain = "".join(char if char.isascii() or char.lower() == char.upper() else " " for char in text)
    return re.findall(r"[\w-]{1,200}", plain)


def _with_replays(run_id: str) -> list[str]:
    known, new = dict.fromkeys([run_id]), {run_id}
    while new:
        links = Replay.objects.filter(Q(run_id__in=new) | Q(source_id__in=new))
        new = {id for pair in links.values_list("run_id", "source_id") for id in pair} - known.keys()
        known |= dict.fromkeys(sorted(new))
    return list(known)


def _match(text: str, needles: Sequence[Needle]) -> tuple[list[Piece], bool]:
    """The excerpt, and whether the match is a sure one."""
    found = found_in(text, needles)
    return marked(text, [needle.pattern for needle in found]), any(needle.sure for needle in found)

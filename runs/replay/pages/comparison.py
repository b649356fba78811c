"""A replay and its source, side by side."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404

from runs.kit.cards import Card, cards
from runs.kit.tab import RunTab
from runs.meeting.comparison import VERDICTS, Pair
from runs.models import Run
from runs.record.counting import votes_of
from runs.record.results import outcome_sentence, vote_history
from runs.replay.models import replay_of
from runs.replay.report import Report

PAIRS = 60
MOST_WORDS_MARKED = 400
LEAST_LIKENESS = 0.6
LABELS = {"unaffected": "Unaffected", "equal": "Affected but equal", "different": "Different"}

type Marked = list[tuple[str, bool]]
"""Stretches of a text, and whether each is missing from the other text."""


@dataclass(frozen=True, slots=True)
class Side:
    card: Card | None
    marked: Marked | None


@dataclass(frozen=True, slots=True)
class Row:
    pair: Pair
    source: Side
    replay: Side

    @property
    def label(self) -> str:
        return LABELS[self.pair.verdict]


def comparison_tab(run: Run) -> dict[str, str]:
    return {"comparison": "comparison/"} if replay_of(run) else {}


class ComparisonTab(RunTab):
    tab = "comparison"
    template_name = "replay/comparison.html"

    def get_tab_context(self) -> dict[str, Any]:
        if (replay := replay_of(self.run)) is None:
            raise Http404("This run is not a replay.")
        report, source = Report(replay), replay.source
        everything, first = report.comparison.pairs, report.comparison.first_divergence
        only = self.request.GET.get("only") if self.request.GET.get("only") in VERDICTS else None
        listed = [pair for pair in everything if only in (None, pair.verdict)]
        page = Paginator(listed, PAIRS).get_page(self.request.GET.get("page"))
        history, counts = votes_of(source).stated(), Counter(pair.verdict for pair in everything)
        old = cards(source, [pair.source for pair in page if pair.source], history)
        new = self.cards([pair.replay for pair in page if pair.replay])
        return {
            "report": report,
            "source": source,
            "source_outcome": outcome_sentence(source, vote_history(source)),
            "filters": [(verdict, LABELS[verdict], counts[verdict]) for verdict in VERDICTS],
            "only": only,
            "total": len(everything),
            "first": first,
            "first_page": first and everything.index(first) // PAIRS + 1,
            "page_obj": page,
            "rows": list(_rows(list(page), iter(old), iter(new))),
        }


def _rows(pairs: list[Pair], old: Iterator[Card], new: Iterator[Card]) -> Iterator[Row]:
    for pair in pairs:
        before, after = _marked(pair)
        source, replay = next(old) if pair.source else None, next(new) if pair.replay else None
        yield Row(pair, Side(source, before), Side(replay, after))


def _marked(pair: Pair) -> tuple[Marked, Marked] | tuple[None, None]:
    """Only where two texts are so alike that a reader would have to hunt for the change."""
    if not (pair.source and pair.replay) or pair.source.text == pair.replay.text:
        return None, None
    old, new = (re.split(r"(?<=\s)(?=\S)", post.text) for post in (pair.source, pair.replay))
    if max(len(old), len(new)) > MOST_WORDS_MARKED:
        return None, None
    matcher = SequenceMatcher(a=old, b=new)
    if matcher.ratio() < LEAST_LIKENESS:
        return None, None
    changes = matcher.get_opcodes()
    return (
        [part for tag, start, end, _, _ in changes for part in _stretch(old[start:end], tag)],
        [part for tag, _, _, start, end in changes for part in _stretch(new[start:end], tag)],
    )


def _stretch(words: list[str], tag: str) -> Marked:
    text = "".join(words)
    unspaced = text.rstrip()
    return [(unspaced, tag != "equal"), (text[len(unspaced) :], False)] if text else []

"""People's labels as measures in an experiment's report."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from runs.review.models import Item, Label, Labelling, Scope
from runs.review.queue_results import random_sample
from runs.review.verdicts import shares_of_yes, undisputed

type RunIds = QuerySet[Any, Any]


def sealed_labels(runs: RunIds) -> QuerySet[Label]:
    """Those that an open queue asks for on any of these runs. A report would give their values away."""
    open_items = Item.objects.filter(run__in=runs, queue__closed_at=None)
    return Label.objects.filter(pk__in=open_items.values("queue__labels"))


def measured_labels(runs: RunIds) -> Iterator[tuple[str, str, bool]]:
    for label, verdicts, _ in _judged(runs):
        for run_id, value in verdicts.items():
            yield run_id, label.name, value


def measure_notes(runs: RunIds) -> Iterator[str]:
    for label in sealed_labels(runs):
        yield f"The label “{label.name}” is left out while a queue is labelling these runs blind."
    for _, _, caution in _judged(runs):
        if caution:
            yield caution


def _judged(runs: RunIds) -> Iterator[tuple[Label, dict[str, bool], str]]:
    """Yields each label, its value for each run that counts, and what a reader must know of them."""
    on_these = Labelling.objects.filter(run__in=runs)
    for label in Label.objects.filter(pk__in=on_these.values("label")).exclude(pk__in=sealed_labels(runs)):
        run_ids = set(runs.values_list("run_id", flat=True))
        shares = shares_of_yes(on_these.filter(label=label), Scope.RUN)
        name, of_all = f"“{label.name}”", f"of {len(run_ids):,} runs"
        if len(shares) == len(run_ids):
            caution = ""
        elif sample := random_sample(label, Scope.RUN, run_ids)[0]:
            shares, caution = sample, f"{name} rests on a random sample of {len(sample):,} {of_all}."
        elif 0 in shares.values():
            caution = (
                f"{name} was judged on {len(shares):,} {of_all}, which were not drawn at random. "
                "Its figures hold for those runs alone."
            )
        else:
            # Where people marked only what they found, every arm would show 100%.
            continue
        verdicts = {place.run: value for place, value in undisputed(shares).items()}
        if disputed := len(shares) - len(verdicts):
            caution += f" Runs on which people dispute {name} are left out until settled: {disputed:,}."
        yield label, verdicts, caution.strip()

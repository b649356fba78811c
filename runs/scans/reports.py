"""A scan and its results, as JSON and in words."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, QuerySet
from django.http import HttpResponse

from boards.posts import post_id
from runs.access import Person
from runs.engine.leases import is_held
from runs.review.labels_csv import csv_response
from runs.review.population import Place
from runs.review.quoting import unless_withheld
from runs.scans.access import why_hidden
from runs.scans.checking import Check
from runs.scans.models import Result, Scan, State
from runs.system.address import public_url

type Json = dict[str, Any]

RESULT_COLUMNS = ("run", "post", "label", "value", "state", "reason", "posts", "source", "model", "people")
SHOWS = (*State.values, "differing")
_FINDINGS = (*State.values, "rate", "checked", "corrected", "agreement", "reused", "notes")


def summary_json(scan: Scan) -> Json:
    """Holds nothing that the scan found, and no model's address."""
    spec = scan.spec
    names = ("id", "status", "scope", "size", "budget", "dollar_budget", "tokens", "cost")
    return {
        **{name: getattr(scan, name) for name in names},
        "url": public_url() + scan.get_absolute_url(),
        "project": scan.project.slug,
        "created_at": scan.created_at.isoformat(),
        "label": scan.label.name,
        "source": scan.method,
        "measure": f"label:{scan.marked_name}",
        "pattern": spec.pattern,
        "question": spec.question,
        "model": scan.model or None,
        "prompt": scan.prompt or None,
        "gold": spec.gold,
        "filters": spec.filters,
        "stop_reason": scan.stop_reason or None,
        "error": scan.error or None,
    }


def counts_of(scan: Scan) -> dict[str, int]:
    counted = dict(scan.results.order_by().values_list("state").annotate(Count("pk")))
    return {state: counted.get(state, 0) for state in State.values}


def report(scan: Scan, check: Check | None = None) -> Json:
    check = check or Check(scan)
    counts, corrected = Counter(check.states.values()), check.corrected()
    decided = counts[State.YES] + counts[State.NO]
    found = {
        **summary_json(scan),
        **{state: counts[state] for state in State.values},
        "reused": scan.results.filter(reused=True).count(),
        "rate": counts[State.YES] / decided if decided else None,
        "checked": corrected is not None,
        "corrected": corrected,
        "agreement": check.agreement(),
    }
    return {**found, "notes": list(_notes(found))}


def report_for(scan: Scan, user: Person) -> Json:
    """Somebody who is labelling the same label blind gets null for all that the scan found."""
    if reason := why_hidden(scan, user):
        return {**summary_json(scan), **dict.fromkeys(_FINDINGS), "notes": [reason]}
    return report(scan)


def is_stalled(scan: Scan) -> bool:
    """Whether the command that was running it has gone."""
    return scan.running and not scan.queued and not Scan.objects.filter(is_held(), pk=scan.pk).exists()


def headline(found: Json) -> str:
    things, decided = f"{found['scope']}s", found["yes"] + found["no"]
    if not decided:
        return f"The {found['source']} has not given a yes or a no."
    raw = f"The {found['source']} says yes to {found['yes']:,} of {decided:,} {things} ({found['rate']:.1%})"
    if not (rate := found["corrected"]):
        return f"{raw}. This rate is unchecked."
    return (
        f"{raw}. Corrected by the {rate['sample']:,} that people labelled, the rate is {rate['value']:.1%} "
        f"(95% interval: {rate['low']:.1%} to {rate['high']:.1%})."
    )


def _notes(found: Json) -> Iterator[str]:
    agreement, things = found["agreement"], f"{found['scope']}s"
    if found["failed"]:
        yield f"It failed on {found['failed']:,} of the {things}, which count neither as yes nor as no."
    if found["pending"]:
        yield f"It has yet to read {found['pending']:,} of the {found['size']:,} {things}."
    if not found["checked"]:
        yield f"To check the rate, have people label a random sample of these {things} in a queue."
    if agreement["of"] and not agreement["at_random"]:
        yield (
            "People's labels are not all from a random sample, so precision, recall and kappa hold only "
            f"for the {things} that they chose."
        )
    if agreement["of"] and not agreement["both_no"] + agreement["scan_only"]:
        yield "People have said no to none of them, so precision could not have come out below 100%."
    if agreement["disputed"]:
        yield (
            f"People disagree on {agreement['disputed']:,} of the {things}. Until settled, these are "
            "left out of precision, recall and kappa, and count in part towards a corrected rate."
        )


def results_shown(scan: Scan, check: Check, show: str = "") -> QuerySet[Result]:
    """`show` is one of `SHOWS`, or empty for all."""
    results = scan.results.annotate(shown_reason=unless_withheld("reason")).order_by("id")
    if show != "differing":
        return results.filter(state=show) if show else results
    differing = set(check.differing)
    rows = results.values_list("pk", "run_id", "post")
    return results.filter(pk__in=[pk for pk, run, post in rows if (run, post) in differing])


def result_json(result: Any, scan: Scan, check: Check) -> Json:
    """`result` is from `results_shown`."""
    share = check.people.get(Place(result.run_id, result.post))
    return {
        "run": result.run_id,
        "post": post_id(result.post) if result.post else None,
        "label": scan.label.name,
        "value": {State.YES: True, State.NO: False}.get(result.state),
        "state": result.state,
        "reason": result.shown_reason,
        "posts": [post_id(number) for number in result.cited],
        "source": scan.method,
        "model": scan.model or None,
        "people": None if share is None else {0: "no", 1: "yes"}.get(share, "disputed"),  # type: ignore[call-overload]
    }


def result_rows(scan: Scan) -> Iterator[Json]:
    """Every result, for a table."""
    check = Check(scan)
    for result in results_shown(scan, check):
        row = result_json(result, scan, check)
        yield {**row, "posts": " ".join(row["posts"])}


def results_csv(scan: Scan) -> HttpResponse:
    return csv_response(f"scan-{scan.pk}.csv", RESULT_COLUMNS, result_rows(scan))

"""A closed run's outcome, read from its record."""

from collections.abc import Mapping, Sequence
from typing import Any

from boards.chain import Record
from runs.experiments.debate import debate_fields
from runs.experiments.outcomes import Outcome
from runs.models import Run
from runs.modes.goal.episode import episode
from runs.record.results import gold_of, vote_history


def measure(
    run: Run, entries: Sequence[Record] = (), grade: Mapping[str, Any] | None = None, *, timed: bool = True
) -> Outcome:
    """An imported run needs no `entries`. An interrupted one is not `timed`, as its clock ran on."""
    history, gold = vote_history(run), gold_of(run)
    rounds = max(run.rounds, *(ballot.round or 0 for ballot in history), 0)
    foreign = run.end_reason == "imported"
    return Outcome(
        end_reason=run.end_reason or "",
        # An imported debate with no readable vote stays in the denominator.
        correct=run.correct if gold is None else bool(run.correct),
        agreed=run.converged,
        passed=grade["passed"] if grade else None,
        score=grade["score"] if grade else None,
        rounds=rounds or None,
        tokens=run.tokens,
        seconds=run.duration_ms / 1000 if timed and not foreign and run.duration_ms is not None else None,
        results=len(history) if run.converged is not None else 0,
        unparsed=sum(ballot.vote is None for ballot in history) if run.converged is not None else 0,
        **(_work(run, entries) if entries else {}),
        **({} if gold is None else debate_fields(history, gold, rounds, carry=not foreign)),
    )


def _work(run: Run, entries: Sequence[Record]) -> dict[str, Any]:
    summary = episode(entries)
    first_round = (entry for entry in entries if entry.type == "turn" and entry.data.get("round") == 1)
    return {
        "overshoot": summary["overshoot"],
        "contested": summary["contested_keys"] if run.declared.has_policies or run.spec.keys else None,
        "repeats": None if run.declared.lockstep else summary["repeats"],
        "first_round_tokens": sum(sum(entry.data.get("usage", {}).values()) for entry in first_round),
    }

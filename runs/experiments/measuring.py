"""A closed run's outcome, read from its record."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from boards.agreement import Ballot
from boards.chain import Record
from boards.decisions import VOTE_ONLY_RULES, decide
from boards.reading import records
from runs.experiments.debate import debate_fields, member_fields
from runs.experiments.models import Cell, Experiment
from runs.experiments.outcomes import Outcome
from runs.experiments.quality import is_voteless, quality_fields
from runs.models import Run
from runs.modes.goal.episode import episode
from runs.record.counting import votes_of
from runs.record.faults import faults_in
from runs.record.member_turns import MemberTurn, member_turns, owing_votes, voters_of
from runs.record.origins import rescored_with
from runs.record.results import final_votes, gold_of
from runs.record.timing import ms_without_queuing


def measure(
    run: Run, entries: Sequence[Record] = (), grade: Mapping[str, Any] | None = None, *, timed: bool = True
) -> Outcome:
    """An imported run needs no `entries`. An interrupted one is not `timed`, as its clock ran on."""
    history = votes_of(run).stated()
    turns = member_turns(history, entries)
    foreign = run.declared.extracts_votes
    voters, owing = set(voters_of(run, history)), owing_votes(run, history)
    # Version 0.1.0 did not mark a run as spoiled, but its record tells of the faults.
    spoiled = run.spoiled or any(fault.spoils for fault in faults_in(entries))
    rounds = max(run.rounds, *(ballot.round or 0 for ballot in history), 0)
    facts: dict[str, Any] = {
        "end_reason": run.end_reason or "",
        "spoiled": spoiled,
        "rounds": rounds or None,
        "tokens": run.tokens,
        "cost": run.cost,
        "seconds": _seconds(run, entries) if timed and not foreign else None,
        **quality_fields(turns, owing),
        **_results(history, turns, voters | owing, owing),
        # Another tool's members may have read each other in the first round, as MALLM's do.
        **(_work(run, entries, turns, voters) if entries else {"blind": False}),
    }
    if not Outcome(**facts).whole:
        return Outcome(**facts)
    graded = {"passed": grade["passed"], "score": grade["score"]} if grade else {}
    return Outcome(**facts | graded | _answers(run, history, turns, voters, rounds) | _source_verdict(run))


def measure_cell(experiment: Experiment, cell: Cell) -> Outcome:
    assert cell.run is not None
    entries = [] if experiment.imported else list(records(cell.run.id))
    return measure(cell.run, entries, cell.grade, timed=not cell.interrupted)


def remeasure_old_cells(experiment: Experiment) -> None:
    """Measures again the cells that version 0.1.0 measured, which scored a spoiled run as a wrong one."""
    # Stored figures were cleared by the upgrade, and none are stored again until this has been done.
    if experiment.figures_text:
        return
    measured = experiment.cells.filter(status=Cell.Status.FINISHED, outcome_data__isnull=False)
    old = measured.exclude(outcome_data__has_key="quality")
    for cell_id in list(old.values_list("pk", flat=True)):
        cell = Cell.objects.select_related("run").get(pk=cell_id)
        old.filter(pk=cell_id, run=cell.run).update(outcome_data=asdict(measure_cell(experiment, cell)))


def _seconds(run: Run, entries: Sequence[Record]) -> float | None:
    """A wait at a server says how busy the experiment kept it, and nothing of the run."""
    ms = ms_without_queuing(entries)
    ms = run.duration_ms if ms is None else ms
    return None if ms is None else ms / 1000


def _source_verdict(run: Run) -> dict[str, Any]:
    """A log's own verdict stands until a person rescores it. Where it gave none, the run is not wrong."""
    verdict = run.spec_data.get("source", {}).get("verdict")
    if not verdict or rescored_with(run):
        return {}
    score = verdict.get("score")
    is_a_share = score is not None and 0 <= score <= 1
    return {"correct": run.correct, "score": score if is_a_share else None}


def _results(
    history: Sequence[Ballot], turns: Sequence[MemberTurn], voters: Collection[str], owing: Collection[str]
) -> dict[str, int]:
    """A reply that owed a vote and was not even posted as a result is unparsed too."""
    votes = [ballot.vote for ballot in history if ballot.member in voters]
    silent = sum(is_voteless(turn, turn.member in owing) and not turn.ballots for turn in turns)
    return {"results": len(votes) + silent, "unparsed": votes.count(None) + silent}


def _answers(
    run: Run, history: list[Ballot], turns: Sequence[MemberTurn], voters: Collection[str], rounds: int
) -> dict[str, Any]:
    gold, final, foreign = gold_of(run), final_votes(run, history), run.declared.extracts_votes
    fields: dict[str, Any] = {
        # An imported debate with no readable vote stays in the denominator.
        "correct": run.correct if gold is None else bool(run.correct),
        "agreed": run.converged,
        "members": member_fields(turns, final, voters, gold) if voters else {},
        "seats": list(run.members),
    }
    if gold is None:
        return fields
    decided = {rule: decide(rule, final, voters) for rule in VOTE_ONLY_RULES if voters}
    fields["rules"] = {rule: None if answer is None else answer == gold for rule, answer in decided.items()}
    # A voter who is first called in a later round, such as a judge, has no first answer to improve on.
    panel = (
        voters
        if foreign
        else {turn.member for turn in turns if turn.round in (None, 1) and turn.member in voters}
    )
    if not (panel or foreign):
        return fields
    # Another tool's log does not say who read what, but in a debate the speakers read each other.
    readers = {turn.member for turn in turns if turn.flip and (turn.has_read or foreign)}
    cast = [ballot for ballot in history if ballot.member in panel]
    return fields | debate_fields(cast, gold, rounds, readers, carry=not foreign)


def _work(
    run: Run, entries: Sequence[Record], turns: Sequence[MemberTurn], voters: Collection[str]
) -> dict[str, Any]:
    summary = episode(entries)
    first_round = [turn for turn in turns if turn.round == 1]
    return {
        "overshoot": summary["overshoot"],
        "contested": summary["contested_keys"] if run.declared.has_policies or run.spec.keys else None,
        "repeats": None if run.declared.lockstep else summary["repeats"],
        "first_round_tokens": sum(turn.usage.tokens for turn in first_round),
        "blind": not any(turn.has_read for turn in first_round if turn.member in voters),
        "talked": any(turn.has_read for turn in turns if turn.member in voters),
    }

"""Creates and closes runs, and keeps each one's row in step with its board."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.contrib.auth.models import User
from django.db import DEFAULT_DB_ALIAS, connections

from boards import entry_types
from boards.chain import Record
from boards.models import Project
from boards.rules import Rules
from boards.state import BoardState
from boards.tokens import issue_member_token
from boards.votes import VoteRule
from boards.writer import Writer, write, write_new
from runs.audit.trail import add_to_trail
from runs.engine.steps import steps_of
from runs.engine.watched_workspace import record_unfinished_changes
from runs.models import Run
from runs.models.run import INTERRUPTED_ENDS
from runs.record import summary
from runs.record.frozen_spec import spec_entry, spec_of
from runs.spec.arrangement import seating_of
from runs.spec.run import RunSpec
from runs.spec.server_config import load_operator
from runs.spec.trust import caps_within, check_trust


def create_run(spec: RunSpec, project: Project, *, by: User | None = None, trusted: bool = False) -> Run:
    """Stores a run without starting it: hand it to `runs.tasks.enqueue` or `runs.engine.driving.drive`."""
    with creating_run(spec, project, by=by, trusted=trusted) as (run, _):
        external = [member.name for member in spec.members if member.declared.external]
        add_to_trail("run_started", by, run=run, tokens_for=external)
        return run


@contextmanager
def creating_run(
    spec: RunSpec, project: Project, *, by: User | None = None, trusted: bool = False
) -> Iterator[tuple[Run, Writer]]:
    """`create_run`, for callers that add entries or rows of their own in the same transaction."""
    check_trust(spec, trusted)
    with write_new(_rules(spec)) as board:
        frozen = entry_types.SPEC.write(board, *spec_entry(spec.model_dump(mode="json", exclude_none=True)))
        described = summary.description(spec_of(frozen))
        run = Run.objects.create(
            board_id=board.id, project=project, created_by=by, trusted=trusted, **described
        )
        yield run, board
        steps_of(run).open(run, board)
        save_progress(run, board)


def external_tokens(run: Run) -> dict[str, str]:
    names = [member.name for member in run.spec.members if member.declared.external]
    return {name: issue_member_token(run.id, name, run.created_by) for name in names}


def close_run(run: Run, end_reason: str = "owner", **details: Any) -> None:
    """Does nothing to a run that has already ended."""
    with write(run.id) as board:
        if not board.state.closed:
            close_on(board, run, end_reason, **details)
    run.refresh_from_db()


def close_on(board: Writer, run: Run, end_reason: str, *, error: str = "", **details: Any) -> None:
    """`details` join the closing entry: `verified` for a claim, `by` for a person's close."""
    if run.has_spec:
        closed = _close_by_spec(board, run, end_reason, error, details)
    else:
        closed = steps_of(run).close_without_spec(run, board, {**details, "end_reason": end_reason})
    save_progress(run, board, due_at=None, **summary.ending(closed.data, closed.at, board.state.started_at))


def _close_by_spec(board: Writer, run: Run, end_reason: str, error: str, details: dict[str, Any]) -> Record:
    spec, state = run.spec, board.state
    record_unfinished_changes(run, board)
    steps_of(run).before_close(run, board)
    outcome = summary.outcome(state, votes_asked=spec.vote_rule is not None, gold=spec.gold)
    if state.spoiled or _was_interrupted(run, state, end_reason):
        outcome = summary.without_verdict(outcome)
    if spec.conditions.budget is not None:
        outcome["overshoot"] = max(0, state.tokens - spec.conditions.budget)
    return board.close(end_reason, {**outcome, **details}, error)


def _was_interrupted(run: Run, state: BoardState, end_reason: str) -> bool:
    """Where no driver gives turns, closing by hand once the votes are in is the usual way to end."""
    is_usual_end = end_reason == "owner" and not run.declared.gives_turns and bool(state.votes)
    return end_reason in INTERRUPTED_ENDS and not is_usual_end


def save_progress(run: Run, board: Writer, **more: Any) -> None:
    fields = {**summary.progress(board.state), **more}
    if any(getattr(run, name) != value for name, value in fields.items()):
        _update_row(run, fields)
        for name, value in fields.items():
            setattr(run, name, value)


def _update_row(run: Run, fields: dict[str, Any]) -> None:
    """Every step ends with this, and through the ORM it was a tenth of an experiment's CPU time."""
    database = connections[DEFAULT_DB_ALIAS]
    columns, statement = _update_of(tuple(fields))
    values = [column.get_db_prep_save(fields[column.name], database) for column in columns]
    with database.cursor() as cursor:
        cursor.execute(statement, [*values, run.pk])


@cache
def _update_of(names: tuple[str, ...]) -> tuple[list[Any], str]:
    columns: list[Any] = [Run._meta.get_field(name) for name in names]
    assignments = ", ".join(f'"{column.column}" = %s' for column in columns)
    return columns, f"UPDATE runs_run SET {assignments} WHERE board_id = %s"


def _rules(spec: RunSpec) -> Rules:
    return Rules(
        caps=caps_within(spec, load_operator().ceilings),
        roster=spec.roster,
        vote=spec.vote_rule or VoteRule(reader=spec.edition),
        said=spec.conditions.said,
        keys=None if spec.keys is None else tuple(spec.keys),
        max_keys_per_member=spec.max_keys_per_member,
        peers=spec.peers,
        lockstep=spec.declared.lockstep,
        seating=seating_of(spec),
        decide=spec.decide,
    )

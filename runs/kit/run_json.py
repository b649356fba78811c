"""A run as the API, the commands and exports give it."""

from typing import Any

from boards.reading import all_posts
from runs.models import Run
from runs.record.counting import votes_of
from runs.record.faults import faults_of
from runs.record.origins import origin_json
from runs.record.results import closing_error, final_votes, vote_history
from runs.system.address import public_url
from runs.system.hooks import hooked

USAGE_FIELDS = ("input_tokens", "output_tokens", "tokens", "reasoning_tokens", "cached_tokens", "cost")


def run_json(run: Run) -> dict[str, Any]:
    history = vote_history(run)
    votes = final_votes(run, history)
    shown = {
        **run_line_json(run),
        "answer": votes_of(run).answer(votes),
        "decide": votes_of(run).decision_rule,
        "uses_gold": run.spec_data.get("uses_gold", False),
        "votes": votes,
        "vote_history": [ballot.as_json() for ballot in history if ballot.vote is not None],
        "faults": [fault.as_json() for fault in faults_of(run)],
        "unparsed": [ballot.post for ballot in history if ballot.vote is None],
    }
    if run.imported:
        shown["import"] = origin_json(run)
    if run.end_reason == "error" or (run.end_reason == "board_full" and run.declared.lockstep):
        shown["error"] = closing_error(run)
    for fields_of in hooked("run_json"):
        shown |= fields_of(run)
    return shown


def run_json_with_posts(run: Run) -> dict[str, Any]:
    return {**run_json(run), "posts": [post.as_json() for post in all_posts(run.id)]}


def run_line_json(run: Run) -> dict[str, Any]:
    """The part of a run's JSON that needs only its row and its board's."""
    fields = ("name", "mode", "status", "end_reason", "converged", "answer", "correct", "verified", "rounds")
    return {
        "id": run.id,
        "url": public_url() + run.get_absolute_url(),
        **{name: getattr(run, name) for name in (*fields, "spoiled", "members", "simulated", "imported")},
        "created_at": run.created_at.isoformat(),
        "post_count": run.board.post_count,
        "usage": {name: getattr(run, name) for name in USAGE_FIELDS},
        "head": run.board.head.as_json(),
    }

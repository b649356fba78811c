"""What came of a run: its votes, and its outcome in a sentence."""

from django.db.models import Q

from boards import entry_types
from boards.agreement import Ballot, plurality
from boards.causes import CAUSES
from boards.decisions import PLURALITY, deciding_member
from boards.reading import records
from boards.text import counted
from runs.models import Run
from runs.record.counting import votes_of
from runs.record.faults import faults_of, spoiling_words
from runs.record.tampering import tests_were_changed
from runs.spec.private_addresses import without_private_addresses

ENDINGS = {
    "check": "A scheduled check passed.",
    "after": "Stopped at the time limit.",
    "budget": "Stopped at the budget.",
    "count": "Stopped at the limit on posts.",
    "idle": "Stopped after the board fell quiet.",
    "stalled": "Stalled: every member was asleep, and nothing could wake them.",
    "board_full": "Stopped because the board was full.",
    "members": "Stopped because every member had dropped out.",
    "owner": "Closed by hand.",
    "error": "Stopped by an error.",
    "imported": "Imported from another tool's log.",
}


def vote_history(run: Run) -> list[Ballot]:
    """Returns the results that are counted. Those of a member with `votes = false` are not."""
    return votes_of(run).history()


def final_votes(run: Run, history: list[Ballot]) -> dict[str, str]:
    return votes_of(run).final(history)


def gold_of(run: Run) -> str | None:
    return votes_of(run).gold()


def spelled(run: Run, vote: str) -> str:
    return votes_of(run).spelled(vote)


def closing_error(run: Run) -> str:
    error = "".join(closed.texts.get("error", "") for closed in records(run.id, Q(type=entry_types.CLOSED)))
    return without_private_addresses(error)


def outcome_sentence(run: Run, history: list[Ballot]) -> str:
    votes = final_votes(run, history)
    voters = votes_of(run).voters(history)
    decision = _decision(run, votes)
    if not run.closed:
        state = "Waiting for a worker." if run.status == "queued" else _running(run)
        so_far = [_spoiling(run)] if run.spoiled else [_lead(run, votes, voters), decision]
        return " ".join(filter(None, [state, *so_far]))
    if run.spoiled:
        return f"{_spoiling(run)} It is neither right nor wrong."
    has_an_answer = run.answer or run.spec_data.get("source", {}).get("verdict")
    verdict = {True: "Correct.", False: "Wrong." if has_an_answer else "", None: ""}[run.correct]
    tally = _agreement(run, history, votes) if run.converged else _lead(run, votes, voters)
    ending = _ending(run)
    if tests_were_changed(run):
        ending = f"{ending.removesuffix('.')}, but files that look like tests were changed."
    return " ".join(filter(None, [ending, tally, decision, verdict]))


def trouble_words(run: Run) -> str:
    """Returns what stopped or spoiled the run, in the words of whatever failed. It may name addresses."""
    error = closing_error(run) if run.end_reason == "error" else ""
    return "\n".join(filter(None, [spoiling_words(run, unless_in=error) if run.spoiled else "", error]))


def _spoiling(run: Run) -> str:
    lost = [fault for fault in faults_of(run) if fault.spoils]
    first = lost[0]
    whose = "the verifier" if first.of_verifier else first.member
    what = "gave no verdict" if first.of_verifier else "lost a turn"
    when = f" in round {first.round}" if first.round else ""
    more = f" In all, {len(lost):,} calls were lost." if len(lost) > 1 else ""
    return f"Spoiled: {whose} {what}{when}, as {CAUSES[first.cause]}.{more}"


def _running(run: Run) -> str:
    return f"Round {run.rounds} of {run.spec_data['rounds']}." if run.rounds else "Running."


def _ending(run: Run) -> str:
    rounds = counted(run.rounds, "round")
    if run.end_reason == "done":
        return "Done, and verified." if run.verified else "Claimed as done, but not verified."
    if run.end_reason == "board_full" and run.declared.lockstep and (cap := closing_error(run)):
        return cap
    if run.end_reason == "rounds":
        return f"No agreement after {rounds}." if run.converged is False else f"Ended after {rounds}."
    if run.end_reason == "owner" and (person := _closed_by(run)):
        return f"Closed by {person}."
    return ENDINGS.get(run.end_reason or "", "")


def _closed_by(run: Run) -> str:
    """Any runner may close a run. The command line has no name for whoever is at it."""
    return "".join(str(closed.data.get("by", "")) for closed in records(run.id, Q(type="closed")))


def _agreement(run: Run, history: list[Ballot], votes: dict[str, str]) -> str:
    last = [ballot for ballot in history if ballot.vote not in (None, ballot.previous)][-1:]
    place = "".join(f"{f' in round {b.round},' if b.round else ''} at {b.post}" for b in last)
    answer = spelled(run, plurality(votes.values()) or "")
    is_alone = len(votes) == 1 and len(run.members) > 1
    return f"The only voter answered {answer}{place}." if is_alone else f"Agreed on {answer}{place}."


def _decision(run: Run, votes: dict[str, str]) -> str:
    """Says what the decision rule gives, where that need not be the answer with the most votes."""
    counted = votes_of(run)
    if (rule := counted.decision_rule) == PLURALITY:
        is_the_logs_own = run.declared.extracts_votes and run.answer not in (None, plurality(votes.values()))
        return f"The log gives its answer as {spelled(run, run.answer or '')}." if is_the_logs_own else ""
    answer, decider = counted.answer(votes), deciding_member(rule)
    if decider is not None:
        undecided = (
            f"There is no answer, as {decider} gave none."
            if run.closed
            else f"It is for {decider} to decide."
        )
        return f"The answer, decided by {decider}, is {spelled(run, answer)}." if answer else undecided
    so_far = "" if run.closed else " so far"
    result = f"the answer{so_far} is {spelled(run, answer)}" if answer else f"there is no answer{so_far}"
    return f"By the {rule} rule, {result}." if votes else ""


def _lead(run: Run, votes: dict[str, str], voters: int) -> str:
    if not votes:
        return "No vote could be read." if run.closed and run.converged is not None else ""
    votes_decide = votes_of(run).decision_rule == PLURALITY
    answer = plurality(votes.values())
    if answer is None and (run.answer or not votes_decide):
        return f"The vote {'was' if run.closed else 'is'} tied."
    if answer is None:
        return "The vote was tied, so there is no answer." if run.closed else "The vote is tied."
    support = f"{list(votes.values()).count(answer)} of {max(voters, len(votes))}"
    return f"{spelled(run, answer)} {'led' if run.closed else 'leads'}, with {support}."

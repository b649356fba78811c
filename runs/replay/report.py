"""What a replay reused, and what its change reached."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q

from boards import entry_types
from boards.masking import Withheld
from boards.posts import post_id
from boards.reading import records
from boards.text import listed
from runs.meeting.comparison import Comparison, compare
from runs.models import Run
from runs.record.results import spelled
from runs.replay.lineage import stored_log
from runs.replay.models import Replay, replay_of
from runs.replay.terms import Terms


@dataclass(frozen=True)
class Report:
    replay: Replay

    @cached_property
    def comparison(self) -> Comparison:
        run, terms = self.replay.run, self.replay.terms
        whole = compare(
            stored_log(self.replay.source_id),
            stored_log(run.id),
            {*terms.swapped, *terms.muted},
            terms.from_round,
        )
        for pair in whole.pairs:
            # A copy from before the withholding would give the text away, standing next to it.
            if pair.source and pair.source.withheld and pair.replay and pair.replay.reused:
                Withheld({pair.replay.seq}).mask_post(pair.replay)
        if run.closed:
            return whole
        # What a live replay has yet to say is not missing.
        return Comparison([pair for pair in whole.pairs if pair.replay or pair.place.round < run.rounds])

    @cached_property
    def _turns(self) -> dict[tuple[str, int], bool]:
        """Whether each member's turn in each round was reused, further tries and all."""
        reused: dict[tuple[str, int], bool] = {}
        for record in records(self.replay.run_id, Q(type__in=(entry_types.TURN, entry_types.CARRIED_OVER))):
            if record.type == entry_types.TURN or record.data["what"] == "turn":
                turn = record.member, record.data["round"]
                reused[turn] = reused.get(turn, True) and "reused" in record.data
        return reused

    @property
    def reused(self) -> int:
        return sum(self._turns.values())

    @property
    def ran(self) -> int:
        return len(self._turns) - self.reused

    def as_json(self) -> dict[str, Any]:
        comparison, terms = self.comparison, self.replay.terms
        first = comparison.first_divergence
        return {
            "source": self.replay.source_id,
            **terms.summary(),
            "reused": self.reused,
            "ran": self.ran,
            "unaffected": comparison.ids("unaffected"),
            "equal": comparison.ids("equal"),
            "different": comparison.ids("different"),
            "missing": comparison.missing,
            "first_divergence": first and {"member": first.place.author, "round": first.place.round},
        }

    @property
    def divergence_sentence(self) -> str:
        first = self.comparison.first_divergence
        if first is None:
            return "No post differs." if self.replay.run.closed else "No post differs so far."
        who, when = first.place.author, f"in round {first.place.round}"
        if first.source and first.replay:
            return f"The runs part {when}, at {who}'s post {first.replay.id}."
        return (
            f"The runs part {when}, where {who} posts only in the {'replay' if first.replay else 'source'}."
        )

    @property
    def outcome_change(self) -> str:
        before, after = self.replay.source, self.replay.run
        if not after.closed:
            return ""
        sides = ((before, "the source"), (after, "the replay"))
        if reasons := [_not_whole(run, name) for run, name in sides if not run.whole]:
            return f"The outcomes cannot be compared: {', and '.join(reasons)}."
        old, new = (spelled(run, run.answer) if run.answer else "no answer" for run in (before, after))
        changes = [
            before.answer != after.answer and f"The answer changed from {old} to {new}.",
            before.correct != after.correct and f"It is {'now' if after.correct else 'no longer'} correct.",
            before.converged != after.converged
            and f"The members {'now' if after.converged else 'no longer'} agree.",
            before.rounds != after.rounds and f"It ended in round {after.rounds}, not {before.rounds}.",
        ]
        if before.end_reason != after.end_reason and before.converged == after.converged:
            changes.append(f"Its end reason is {after.end_reason}, not {before.end_reason}.")
        return " ".join(change for change in changes if change) or "The outcome is the same."


def _not_whole(run: Run, name: str) -> str:
    if run.spoiled:
        return f"{name} was spoiled by a service"
    return f"{name} was {'closed by hand' if run.end_reason == 'owner' else 'stopped by an error'}"


def replay_json(run: Run) -> dict[str, Any]:
    """What a replay adds to a run's JSON."""
    replay = replay_of(run)
    return {"replay": Report(replay).as_json()} if replay else {}


def as_typed(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def terms_sentence(terms: Terms) -> str:
    """Names the fields but not their values, which may be long, or private."""
    post = post_id(terms.from_post or 0)
    changes = []
    if terms.swaps:
        changes.append("swaps " + ", ".join(f"{swap.member}'s {swap.field}" for swap in terms.swaps))
    if terms.muted:
        changes.append(f"mutes {listed(terms.muted)}")
    if terms.edit:
        changes.append(f"{terms.edit.action}s {post}")
    what = " and ".join(changes) or ("runs every turn again" if terms.fresh else "changes nothing")
    if terms.from_post:
        since = "" if terms.edit else f" from {post} on"
    else:
        since = f" from round {terms.from_round} on" if terms.from_round > 1 else ""
    afresh = ", and reuses no turn from there" if changes and terms.fresh else ""
    return f"{what[0].upper()}{what[1:]}{since}{afresh}."

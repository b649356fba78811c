"""Did talking help: the last round's plurality against the first round's, task by task, within one arm."""

from collections.abc import Sequence

from runs.experiments.comparing import CLEAR, Gap, conclusion, difference, doubts
from runs.experiments.outcomes import Observation
from runs.experiments.summaries import Json, count_of, means_by_task

_CHANGES = ("first_round_correct", "last_round_correct", "gained", "lost")


def debate_totals(runs: Sequence[Observation]) -> Json:
    """Plain counts, which may be summed over arms. The change between rounds may not, and is left None."""
    scored = [seen.outcome for seen in runs if seen.outcome.correct_by_round]
    summed = ("right_to_wrong", "wrong_to_right", "first_round_tokens", "tokens")
    return {
        "runs": len(scored),
        **{name: count_of(runs, name) for name in ("unanimous", "unanimous_wrong", "minority_gave_in")},
        "unparsed": sum(seen.outcome.unparsed for seen in runs),
        "results": sum(seen.outcome.results for seen in runs),
        **{name: sum(getattr(outcome, name) for outcome in scored) for name in summed},
        **dict.fromkeys((*_CHANGES, "difference", "p_value")),
    }


def debate_of_arm(runs: Sequence[Observation]) -> Json:
    scored = [seen for seen in runs if seen.outcome.correct_by_round]
    debate = debate_totals(runs) | {
        **{name: count_of(scored, name) for name in _CHANGES},
        "rounds": max((len(seen.outcome.correct_by_round) for seen in scored), default=0),
        "blind": all(seen.outcome.blind for seen in runs),
        "talked": any(seen.outcome.talked for seen in scored),
    }
    if not scored:
        return debate
    gaps = [_gap(seen) for seen in scored]
    change = difference(list(means_by_task((gap.task, gap.size) for gap in gaps).values()), span=1)
    found = conclusion(change, change["p_value"])
    return debate | change | {"conclusion": found} | (doubts(found, gaps, span=1) if found in CLEAR else {})


def _gap(seen: Observation) -> Gap:
    """A loss in the first round could explain a gain, and one in a later round a fall."""
    outcome = seen.outcome
    size = outcome.correct_by_round[-1] - outcome.correct_by_round[0]
    lost_in = outcome.rounds_with_losses
    suspect = (size > 0 and 1 in lost_in) or (size < 0 and max(lost_in, default=0) > 1)
    return Gap(seen.task, size, [outcome] if suspect else [])

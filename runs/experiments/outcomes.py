"""What is measured of one run, and the named measures and filters that reports and pages share."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from runs.experiments.quality import LOSSES
from runs.record.summary import FAILED_ENDS

LABEL = "label:"
"""The key of a measure or filter that reads a label begins with this, and goes on with the label's name."""

_VOID_ENDS = {"owner": "closed_runs", "error": "broken_runs"}


@dataclass(frozen=True, slots=True)
class Outcome:
    """One closed run. None means that the measure does not apply, never that the run failed."""

    end_reason: str
    correct: bool | None = None
    agreed: bool | None = None
    passed: bool | None = None
    score: float | None = None
    rounds: int | None = None
    tokens: int = 0
    overshoot: int | None = None
    seconds: float | None = None
    results: int = 0
    unparsed: int = 0
    contested: int | None = None
    repeats: int | None = None
    correct_by_round: list[bool] = field(default_factory=list)
    first_round_tokens: int = 0
    right_to_wrong: int = 0
    wrong_to_right: int = 0
    minority_gave_in: bool = False
    spoiled: bool = False
    cost: float | None = None
    """In dollars. Like `tokens`, it is what the run would use alone, with no call shared."""
    blind: bool = True
    talked: bool = True
    """Whether any member was handed another's post. `blind` says that none was in the first round."""
    quality: dict[str, int] = field(default_factory=dict)
    rounds_with_losses: list[int] = field(default_factory=list)
    members: dict[str, dict[str, int]] = field(default_factory=dict)
    seats: list[str] = field(default_factory=list)
    """The members' names in the run's order, as PostgreSQL keeps no order among the keys of `members`."""
    rules: dict[str, bool | None] = field(default_factory=dict)
    """Whether each decision rule would have been right. None means that it gives no answer."""
    labels: dict[str, bool] = field(default_factory=dict)
    """Labels change, so these are filled in for each report and are never stored."""

    @property
    def void(self) -> str | None:
        """Why the run is neither right nor wrong, as a key of `VOID_RUNS`."""
        return "spoiled_runs" if self.spoiled else _VOID_ENDS.get(self.end_reason)

    @property
    def whole(self) -> bool:
        """Whether it came to its own end, with no turn lost to a service."""
        return self.void is None

    @property
    def failed(self) -> bool:
        return self.spoiled or self.end_reason in FAILED_ENDS

    @property
    def premature(self) -> bool | None:
        return None if self.passed is None else self.end_reason == "done" and not self.passed

    @property
    def success(self) -> bool | None:
        return self.correct if self.passed is None else self.passed

    @property
    def first_right(self) -> bool | None:
        return self.right_in_round(1)

    @property
    def last_right(self) -> bool | None:
        return self.right_in_round(len(self.correct_by_round))

    def right_in_round(self, number: int) -> bool | None:
        """A run that ended earlier keeps its last answer, so every round counts the same runs."""
        return self.correct_by_round[:number][-1] if self.correct_by_round else None


@dataclass(frozen=True, slots=True)
class Observation:
    run: str
    task: int
    arm: int
    repeat: int
    outcome: Outcome


def balanced(observations: Sequence[Observation], arm_count: int) -> list[Observation]:
    """The runs whose task and repeat is whole in every arm, so that all arms face the same tasks."""
    whole = Counter((seen.task, seen.repeat) for seen in observations if seen.outcome.whole)
    return [seen for seen in observations if whole[seen.task, seen.repeat] == arm_count]


@dataclass(frozen=True, slots=True)
class Measure:
    key: str
    label: str
    kind: Literal["rate", "share", "amount"]
    """A rate is yes or no for each run, a share lies between 0 and 1, an amount has no bound."""
    read: Callable[[Outcome], float | None]
    filter: str | None = None
    better: Literal["higher", "lower"] | None = None
    losses: Literal["lower it", "move it", "are it"] = "move it"
    """How lost turns and votes bear on it, which says when they could explain a difference."""
    of_every_run: bool = False
    """It counts the runs that are not whole too."""

    @property
    def bounded(self) -> bool:
        return self.kind != "amount"


def _unparsed_share(outcome: Outcome) -> float | None:
    return outcome.unparsed / outcome.results if outcome.results else None


MEASURES = {
    measure.key: measure
    for measure in (
        Measure("score", "Score", "share", lambda run: run.score, None, "higher", "lower it"),
        Measure("passed", "Pass rate", "rate", lambda run: run.passed, "passed", "higher", "lower it"),
        Measure("correct", "Accuracy", "rate", lambda run: run.correct, "correct", "higher", "lower it"),
        Measure("agreed", "Agreement", "rate", lambda run: run.agreed, "unanimous", losses="lower it"),
        Measure("premature", "Premature close", "rate", lambda run: run.premature, "premature", "lower"),
        Measure("contested", "Contested keys", "amount", lambda run: run.contested, "contested"),
        Measure("repeats", "Repeated posts", "amount", lambda run: run.repeats, "repeats"),
        Measure("rounds", "Rounds", "amount", lambda run: run.rounds),
        Measure("tokens", "Tokens", "amount", lambda run: run.tokens),
        Measure("cost", "Cost", "amount", lambda run: run.cost),
        Measure("overshoot", "Budget overshoot", "amount", lambda run: run.overshoot, "overshoot"),
        Measure("seconds", "Seconds", "amount", lambda run: run.seconds),
        Measure("unparsed", "Unparsed results", "share", _unparsed_share, "unparsed", losses="are it"),
        Measure("failed", "Failed runs", "rate", lambda run: run.failed, "failed", "lower", "are it", True),
    )
}
DEFAULT_PRIMARY = ("score", "passed", "correct", "agreed", "tokens")


def measure_named(key: str) -> Measure:
    """One of `MEASURES`, or the share of runs that carry a label, of those that were looked at for it."""
    if not key.startswith(LABEL):
        return MEASURES[key]
    name = key.removeprefix(LABEL)
    return Measure(key, f"Labelled “{name}”", "rate", lambda run: run.labels.get(name), key)


@dataclass(frozen=True, slots=True)
class Filter:
    label: str
    holds: Callable[[Outcome], bool | None]


def _is_void(reason: str) -> Callable[[Outcome], bool]:
    return lambda run: run.void == reason


def _has_lost(name: str) -> Callable[[Outcome], bool]:
    return lambda run: name in run.quality


MEMBER_COUNTS = {
    "first_right": "Its first vote was right",
    "last_right": "Its last vote was right",
    "flips": "It changed its vote",
    "followers": "Another followed it",
    "misled": "Another followed it to a wrong answer",
}
VOID_RUNS = {
    "spoiled_runs": "Spoiled by a service",
    "closed_runs": "Closed by hand",
    "broken_runs": "Stopped by an error",
}
FILTERS = {
    "correct": Filter("Right", lambda run: run.correct),
    "wrong": Filter("Wrong or no answer", lambda run: run.correct is False),
    "unanimous": Filter("Unanimous", lambda run: run.agreed),
    "unanimous_wrong": Filter("Unanimous and wrong", lambda run: run.agreed and run.correct is False),
    "minority_gave_in": Filter("A right minority gave in", lambda run: run.minority_gave_in),
    "first_round_correct": Filter("Right in the first round", lambda run: run.first_right),
    "last_round_correct": Filter("Right in the last round", lambda run: run.last_right),
    "gained": Filter("Wrong at first, right at last", lambda run: run.last_right and not run.first_right),
    "lost": Filter("Right at first, wrong at last", lambda run: run.first_right and not run.last_right),
    "wrong_to_right": Filter("A member went from wrong to right", lambda run: run.wrong_to_right > 0),
    "right_to_wrong": Filter("A member went from right to wrong", lambda run: run.right_to_wrong > 0),
    "passed": Filter("Passed the grader", lambda run: run.passed),
    "not_passed": Filter("Failed the grader", lambda run: run.passed is False),
    "premature": Filter("Closed as done, failed by the grader", lambda run: run.premature),
    "contested": Filter("Had a contested key", lambda run: bool(run.contested)),
    "repeats": Filter("Had a repeated post", lambda run: bool(run.repeats)),
    "overshoot": Filter("Overshot its budget", lambda run: bool(run.overshoot)),
    "unparsed": Filter("Had an unparsed result", lambda run: run.unparsed > 0),
    "failed": Filter("Ended in failure", lambda run: run.failed),
    **{reason: Filter(label, _is_void(reason)) for reason, label in VOID_RUNS.items()},
    **{name: Filter(f"With {loss.noun}s", _has_lost(name)) for name, loss in LOSSES.items()},
}

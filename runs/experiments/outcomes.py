"""What is measured of one run, and the named measures and filters that reports and pages share."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from runs.record.summary import FAILED_ENDS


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

    @property
    def failed(self) -> bool:
        return self.end_reason in FAILED_ENDS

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
    """The runs whose task and repeat finished in every arm, so that all arms face the same tasks."""
    finished = Counter((seen.task, seen.repeat) for seen in observations)
    return [seen for seen in observations if finished[seen.task, seen.repeat] == arm_count]


@dataclass(frozen=True, slots=True)
class Measure:
    key: str
    label: str
    kind: Literal["rate", "share", "amount"]
    """A rate is yes or no for each run, a share lies between 0 and 1, an amount has no bound."""
    read: Callable[[Outcome], float | None]
    filter: str | None = None

    @property
    def bounded(self) -> bool:
        return self.kind != "amount"


def _unparsed_share(outcome: Outcome) -> float | None:
    return outcome.unparsed / outcome.results if outcome.results else None


MEASURES = {
    measure.key: measure
    for measure in (
        Measure("score", "Score", "share", lambda run: run.score),
        Measure("passed", "Pass rate", "rate", lambda run: run.passed, "passed"),
        Measure("correct", "Accuracy", "rate", lambda run: run.correct, "correct"),
        Measure("agreed", "Agreement", "rate", lambda run: run.agreed, "unanimous"),
        Measure("premature", "Premature close", "rate", lambda run: run.premature, "premature"),
        Measure("contested", "Contested keys", "amount", lambda run: run.contested, "contested"),
        Measure("repeats", "Repeated posts", "amount", lambda run: run.repeats, "repeats"),
        Measure("rounds", "Rounds", "amount", lambda run: run.rounds),
        Measure("tokens", "Tokens", "amount", lambda run: run.tokens),
        Measure("overshoot", "Budget overshoot", "amount", lambda run: run.overshoot, "overshoot"),
        Measure("seconds", "Seconds", "amount", lambda run: run.seconds),
        Measure("unparsed", "Unparsed results", "share", _unparsed_share, "unparsed"),
        Measure("failed", "Failed runs", "rate", lambda run: run.failed, "failed"),
    )
}
DEFAULT_PRIMARY = ("score", "passed", "correct", "agreed", "tokens")


@dataclass(frozen=True, slots=True)
class Filter:
    label: str
    holds: Callable[[Outcome], bool | None]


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
}

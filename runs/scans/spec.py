"""A scan's spec."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from boards.answers.places import regex_problem
from boards.text import storable_json
from runs.review.population import FILTERS
from runs.scans.questions import shipped_for
from runs.spec.budgets import Budget, parse_budget
from runs.spec.errors import Problem, SpecError, validated
from runs.spec.members import ModelChoice, Table

PART_CHARS = 48_000
FEWEST_PART_CHARS = 1_000


def _usable_pattern(pattern: str) -> str:
    if problem := regex_problem(pattern):
        raise ValueError(problem)
    return pattern


def _budget_as_written(budget: object) -> str:
    parse_budget(budget)
    return str(budget)


Filter = Annotated[str, Field(min_length=1, max_length=300)] | None


class ScanSpec(Table):
    label: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
    pattern: Annotated[str, Field(min_length=1, max_length=2_000), AfterValidator(_usable_pattern)] | None = (
        None
    )
    question: (
        Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)] | None
    ) = None
    model: ModelChoice | None = None
    scope: Literal["run", "post"] = "run"
    gold: bool = Field(False, strict=True)
    """Whether the model is told the right answer."""
    part_chars: int = Field(PART_CHARS, ge=FEWEST_PART_CHARS, le=4_000_000, strict=True)
    budget: Annotated[str, BeforeValidator(_budget_as_written)] | None = None

    project: Filter = None
    experiment: Filter = None
    q: Filter = None
    mode: Filter = None
    outcome: Filter = None
    source: Filter = None
    status: Filter = None
    end_reason: Filter = None
    labelled: Filter = None
    """The list's filter `label`, whose name is taken here."""

    @model_validator(mode="before")
    @classmethod
    def _spelled_out(cls, given: Any) -> Any:
        """A model's settings may stand beside its name, and a shipped question may be left out."""
        if not isinstance(given, Mapping):
            return given
        data = dict(given)
        if isinstance(data.get("model"), str):
            data["model"] = {name: data.pop(name) for name in ModelChoice.model_fields if name in data}
        asks_nothing = data.get("question") is None and data.get("pattern") is None
        if asks_nothing and (shipped := shipped_for(str(data.get("label")))):
            data["question"] = shipped.text
        return data

    @model_validator(mode="after")
    def _has_one_method(self) -> Self:
        if bool(self.pattern) == bool(self.question):
            raise ValueError("Give either a pattern, or a question and a model.")
        if self.question and not self.model:
            raise ValueError("A question needs a model to answer it.")
        if self.pattern and (self.model or self.gold or self.budget):
            raise ValueError("A pattern calls no model, so leave out model, gold and budget.")
        return self

    @property
    def filters(self) -> dict[str, str]:
        """By their names in the list of runs."""
        given = {name: getattr(self, field_for_filter(name), None) for name in FILTERS}
        return {name: value for name, value in given.items() if value}

    @property
    def spending_limit(self) -> Budget | None:
        return parse_budget(self.budget)


def field_for_filter(name: str) -> str:
    return "labelled" if name == "label" else name


def parse_scan(data: Mapping[str, Any], source: str | None = None) -> ScanSpec:
    return validated(ScanSpec, storable_json(data), source)


def read_budget(typed: object) -> Budget | None:
    """Reads a new total for a scan that is resumed."""
    try:
        return parse_budget(typed or None)
    except ValueError as error:
        raise SpecError([Problem("budget", str(error))]) from None

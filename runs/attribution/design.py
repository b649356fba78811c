"""An attribution as an experiment's frozen design: its tasks are runs, and its arms are conditions.

Every condition that may be tried is frozen at the start. Cells are added in waves, as results call for them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from boards import entry_types
from boards.chain import Record
from boards.posts import post_id
from runs.attribution.conditions import BASELINE, Condition, Subject
from runs.experiments.design import Place, draw
from runs.experiments.special import SpecialDesign
from runs.models import Run
from runs.replay.interventions import Intervention
from runs.replay.planning import Plan, plan_replay
from runs.replay.terms import Terms
from runs.replay.trust import resolved
from runs.spec.run import RunSpec
from runs.spec.server_config import load_operator

REPORTER = "runs.attribution.reporter.AttributionReporter"


@dataclass(frozen=True)
class AttributionDesign(SpecialDesign):
    """Each task is `{id, run, head, group, answer, subject}`. `group` is the run's arm in its experiment."""

    reporter = REPORTER

    attribution: Mapping[str, Any] = field(default_factory=dict)
    """`{of, kind, posts, filter}`: the id of the run or experiment, which of those it is, and the options."""

    @property
    def subject_id(self) -> str:
        return str(self.attribution["of"])

    @property
    def is_of_one_run(self) -> bool:
        return bool(self.attribution["kind"] == "run")

    @cached_property
    def conditions(self) -> list[Condition]:
        return [Condition.from_json(arm.factors) for arm in self.arms]

    @cached_property
    def subjects(self) -> list[Subject]:
        return [Subject.from_json(task["subject"]) for task in self.tasks]

    @property
    def size(self) -> int:
        """Of the first wave."""
        return self.repeats * sum(1 + len(subject.members) for subject in self.subjects)

    def places(self) -> Iterator[Place]:
        """The first wave: each run with nothing changed, and with each member muted."""
        for repeat in range(1, self.repeats + 1):
            for task, subject in enumerate(self.subjects):
                yield from self._block(task, repeat, [BASELINE, *subject.singles])

    def wave(self, conditions: Sequence[Condition]) -> Iterator[Place]:
        """A later wave of one run. Its conditions take turns, so that a server's drift favours none."""
        for repeat in range(1, self.repeats + 1):
            yield from self._block(0, repeat, conditions)

    def has_cells(self, places: Sequence[Place]) -> bool:
        first, later = places[: self.size], places[self.size :]
        whole_arms = len(later) == self.repeats * len({place.arm for place in later})
        return list(first) == list(self.places()) and whole_arms

    def describe(self, place: Place) -> dict[str, Any]:
        task, arm = self.tasks[place.task]["id"], self.arms[place.arm].name
        return {"task": task, "arm": arm, "repeat": place.repeat, "policy_seed": None}

    def arm_specs(self, folder: str = "") -> list[RunSpec]:
        """Returns a spec for each condition, and then one for each further kind of run that is sampled."""
        one_of_each_group = {task["group"]: index for index, task in reversed(list(enumerate(self.tasks)))}
        first, *others = (self.source(index).spec for index in sorted(one_of_each_group.values()))
        return [*[first] * len(self.arms), *others]

    def source(self, task: int) -> Run:
        return Run.objects.select_related("project").get(pk=self.tasks[task]["run"])

    def plan(self, place: Place, source: Run, *, trusted: bool) -> Plan:
        """Returns the replay that is this cell's sample. Raises `SpecError`."""
        condition = self.conditions[place.arm]
        post = post_id(condition.post or self.subjects[place.task].first_post)
        start = {"drop": post} if condition.drop else {"from_post": post}
        change = Intervention(mute=condition.mute, by="attribution", **start)
        return plan_replay(
            source, self._seeds(place, source), fresh=True, trusted=trusted, intervention=change
        )

    def departures(self, place: Place, entries: Sequence[Record]) -> Iterator[str]:
        condition, task = self.conditions[place.arm], self.tasks[place.task]
        entry = next((entry for entry in entries if entry.type == entry_types.REPLAY), None)
        if entry is None or entry.data["source"] != task["run"]:
            yield "It is not a replay of the run that the design names."
            return
        terms = Terms.from_json(entry.data)
        found = (terms.muted, terms.from_post, terms.edit and terms.edit.action, terms.fresh)
        start = condition.post or self.subjects[place.task].first_post
        if found != (condition.mute, start, "drop" if condition.drop else None, True):
            yield f"Its terms are not those of its condition, {condition.name}."

    def _block(self, task: int, repeat: int, conditions: Iterable[Condition]) -> Iterator[Place]:
        arms = [self._arm_of[condition] for condition in conditions]
        arms.sort(key=lambda arm: draw("order", self.order_seed, task, repeat, arm))
        return (Place(task, arm, repeat) for arm in arms)

    @cached_property
    def _arm_of(self) -> dict[Condition, int]:
        return {condition: arm for arm, condition in enumerate(self.conditions)}

    def _seeds(self, place: Place, source: Run) -> dict[str, dict[str, int]]:
        """Gives each seeded member a new seed in each sample, as samples would otherwise be copies."""
        operator = load_operator()
        seeded = [seat["name"] for seat in source.spec_data["members"] if "seed" in resolved(seat, operator)]
        # Some servers take a seed as a signed 32-bit number.
        return {name: {"seed": draw("sample", self.order_seed, *place, name) // 2} for name in seeded}


def design_in(document: Mapping[str, Any]) -> type[AttributionDesign] | None:
    return AttributionDesign if "attribution" in document else None

"""Works out an attribution before it starts: what is sampled, and the most that it can cost."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q

from boards import entry_types
from boards.models import Project
from boards.reading import records
from boards.text import counted
from boards.usage import Usage
from runs.attribution.conditions import BASELINE, Condition, Subject, post_conditions
from runs.attribution.design import AttributionDesign
from runs.attribution.subjects import subject_of, why_not_sampled
from runs.experiments.design import Arm, Place
from runs.experiments.models import Experiment
from runs.experiments.selection import Selection, cells_with_ids
from runs.models import Run
from runs.replay.planning import Plan
from runs.spec.errors import Problem, SpecError
from runs.spec.money import dollars

SAMPLES_OF_A_RUN = 20
SAMPLES_OF_EACH_RUN = 4
"""Over an experiment the tasks supply the numbers, so each run needs few samples."""
MOST_SAMPLES = 1000
MOST_REPLAYS = 100_000


@dataclass(frozen=True, slots=True)
class Bill:
    replays: int = 0
    calls: int = 0
    """An upper bound, before any second asks."""

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(self.replays + other.replays, self.calls + other.calls)


@dataclass(frozen=True)
class Proposal:
    design: AttributionDesign
    project: Project
    sources: Sequence[Run]
    trusted: bool

    def baseline_plans(self) -> list[Plan]:
        """Returns one sample of each run. Raises `SpecError` if a run's members may not be called here."""
        return self._baselines

    @cached_property
    def first_wave(self) -> Bill:
        samples, bill = self.design.repeats, Bill()
        for subject, plan in zip(self.design.subjects, self._baselines, strict=True):
            replays = samples * (1 + len(subject.members))
            bill += Bill(replays, replays * plan.cost.calls)
        return bill

    @cached_property
    def at_most(self) -> Bill:
        """The first wave and the dearer of the two ways on from it: to groups, or to single posts."""
        design = self.design
        if not design.is_of_one_run:
            return self.first_wave
        subject = design.subjects[0]
        ways = [[subject.everybody, *subject.pairs]]
        if design.attribution["posts"]:
            ways.append(post_conditions(subject.dearest_suspects()))
        bills = [sum(map(self._bill_of, way), Bill()) for way in ways]
        return self.first_wave + Bill(max(bill.replays for bill in bills), max(bill.calls for bill in bills))

    @cached_property
    def estimate(self) -> dict[str, float | None]:
        """The first wave's tokens and dollars, if each sample uses what its run used from there on."""
        tokens, cost = 0, 0.0 if all(source.cost is not None for source in self.sources) else None
        for subject, plan in zip(self.design.subjects, self._baselines, strict=True):
            used, replays = _used_after_the_kept_turns(plan), self.design.repeats * (1 + len(subject.members))
            tokens += replays * used.tokens
            cost = None if cost is None else cost + replays * (used.cost or 0)
        return {"tokens": tokens, "cost": cost}

    def as_json(self) -> dict[str, Any]:
        return {
            "dry_run": True,
            **self.design.attribution,
            "runs": len(self.sources),
            "samples": self.design.repeats,
            "first_wave": asdict(self.first_wave) | self.estimate,
            "at_most": asdict(self.at_most),
        }

    @property
    def sentence(self) -> str:
        first, most = self.first_wave, self.at_most
        if not first.calls:
            return f"{counted(first.replays, 'replay')} to begin with, and no model calls."
        cost = self.estimate["cost"]
        spent = f"about {self.estimate['tokens']:,} tokens" + (f" and {dollars(cost)}" if cost else "")
        said = f"{counted(first.replays, 'replay')}, with up to {counted(first.calls, 'call')}: {spent}."
        if most != first:
            in_all = f"{most.replays:,} replays and {most.calls:,} calls in all"
            said += f" If the results call for more, up to {in_all}."
        return said

    @cached_property
    def _baselines(self) -> list[Plan]:
        baseline = self.design.conditions.index(BASELINE)
        return [
            self.design.plan(Place(task, baseline, 1), source, trusted=self.trusted)
            for task, source in enumerate(self.sources)
        ]

    def _bill_of(self, condition: Condition) -> Bill:
        place = Place(0, self.design.conditions.index(condition), 1)
        plan = (
            self.design.plan(place, self.sources[0], trusted=self.trusted)
            if condition.post
            else self._baselines[0]
        )
        return Bill(self.design.repeats, self.design.repeats * plan.cost.calls)


def propose(
    of: Run | Experiment,
    *,
    samples: int | None = None,
    posts: bool = False,
    filter: Mapping[str, Any] | None = None,
    trusted: bool = False,
    seed: int | None = None,
) -> Proposal:
    """Stores nothing. Raises `SpecError`. `filter` narrows an experiment's runs as its Runs tab does."""
    if samples is not None and not (type(samples) is int and 1 <= samples <= MOST_SAMPLES):
        raise _refused("samples", f"must be a whole number from 1 to {MOST_SAMPLES:,}")
    if isinstance(of, Run):
        if filter:
            raise _refused("filter", "only an experiment's runs can be filtered; leave it out")
        chosen, kind, usual = [_the_run(of)], "run", SAMPLES_OF_A_RUN
    else:
        if posts:
            raise _refused("posts", "single posts are tried within one run; attribute one of these runs")
        chosen, kind, usual = _runs_of(of, filter or {}), "experiment", SAMPLES_OF_EACH_RUN

    conditions = _conditions([each.subject for each in chosen], of_one_run=kind == "run", posts=posts)
    design = AttributionDesign(
        name=f"Attribution of {kind} {of.id}",
        tasks=[each.as_task(with_answer=kind == "run") for each in chosen],
        arms=[Arm(condition.name, condition.as_json()) for condition in conditions],
        repeats=samples or usual,
        # Unless it is given, so that attributing again draws new samples.
        order_seed=secrets.randbits(32) if seed is None else seed,
        attribution={"of": of.id, "kind": kind, "posts": posts, "filter": dict(filter or {})},
    )
    if design.size > MOST_REPLAYS:
        raise _refused("samples", f"that makes {design.size:,} replays, and the most is {MOST_REPLAYS:,}")
    proposal = Proposal(design, of.project, [each.run for each in chosen], trusted)
    proposal.baseline_plans()
    return proposal


@dataclass(frozen=True, slots=True)
class _Chosen:
    run: Run
    subject: Subject
    task: str
    group: str = ""

    def as_task(self, *, with_answer: bool) -> dict[str, Any]:
        subject = self.subject if with_answer else Subject(self.subject.first_post, self.subject.members)
        return {
            "id": self.task,
            "goal": "",
            "run": self.run.id,
            "head": self.run.board.head_hash,
            "group": self.group,
            "answer": self.run.answer if with_answer else None,
            "subject": asdict(subject),
        }


def why_not_attributed(run: Run) -> str | None:
    if problem := why_not_sampled(run):
        return problem
    return None if run.answer else "This run came to no answer, so there is none to attribute."


def _the_run(run: Run) -> _Chosen:
    if problem := why_not_attributed(run):
        raise _refused("", problem)
    subject = subject_of(run)
    if subject is None or not subject.suspects:
        raise _refused("", "Nobody read anybody in this run: each member came to its answer alone.")
    return _Chosen(run, subject, run.id)


def _runs_of(experiment: Experiment, filter: Mapping[str, Any]) -> list[_Chosen]:
    """Leaves out runs with no outcome, and arms in which nobody ever read anybody."""
    if experiment.subject:
        raise _refused("", "This is an attribution already. Name the run or the experiment itself.")
    selection = Selection(experiment, filter)
    if unknown := filter.keys() - selection.fields.keys():
        raise _refused(
            "filter", f"{min(unknown)!r:.60} is not known; choose from: {', '.join(selection.fields)}"
        )
    if not selection.is_valid():
        raise SpecError(Problem(name, str(errors[0])) for name, errors in selection.errors.items())
    design, chosen, problem = experiment.design, [], None
    for cell in cells_with_ids(selection.cell_ids()):
        run = cell.run
        if run is None or cell.status != "finished" or (problem := why_not_sampled(run)):
            continue
        if run.spec.gold is None:
            problem = "Its runs have no gold answer, so there is no accuracy for a member to affect."
        elif subject := subject_of(run):
            chosen.append(_Chosen(run, subject, design.tasks[cell.task]["id"], design.arms[cell.arm].name))
    talking = {each.group for each in chosen if each.subject.suspects}
    if not talking:
        nobody_read = "Nobody read anybody in those runs." if chosen else None
        raise _refused("", nobody_read or problem or "No finished run of this experiment fits the filter.")
    return sorted(
        (each for each in chosen if each.group in talking), key=lambda each: (each.task, each.group)
    )


def _conditions(subjects: Iterable[Subject], *, of_one_run: bool, posts: bool) -> list[Condition]:
    conditions = [BASELINE]
    for subject in subjects:
        conditions += subject.singles
        if of_one_run:
            conditions += [subject.everybody, *subject.pairs]
        if posts:
            conditions += post_conditions(list(subject.suspects))
    return list(dict.fromkeys(conditions))


def _used_after_the_kept_turns(plan: Plan) -> Usage:
    used, kept = Usage(), set()
    for record in records(plan.source.id, Q(type__in=(entry_types.TURN_STARTED, entry_types.TURN))):
        if record.type == entry_types.TURN_STARTED and plan.terms.keeps_turn(
            record.data["round"], record.data["cursor"]
        ):
            kept.add(record.seq)
        elif record.type == entry_types.TURN and record.data.get("started") not in kept:
            used.add(record.data.get("usage", {}))
    return used


def _refused(field: str, message: str) -> SpecError:
    return SpecError([Problem(field, message)])

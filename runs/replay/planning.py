"""Works out a replay before it starts: its spec, its terms, and whether it may run."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, cast

from django.contrib.auth.models import User
from django.db import transaction

from boards import entry_types
from boards.drafts import Draft
from boards.models import Board
from boards.posts import RUNNER
from boards.reading import posts_numbered
from boards.text import counted, listed
from boards.writer import Writer
from runs.audit.trail import add_to_trail
from runs.engine.lifecycle import creating_run
from runs.engine.turn_source import marking
from runs.members.build import Unusable, build_member
from runs.models import Run
from runs.record.frozen_spec import SPEC_SEQ
from runs.replay.cost import Cost, Stint, stints_of
from runs.replay.interventions import Intervention, terms_for, with_muting
from runs.replay.models import Replay, terms_of
from runs.replay.swaps import Changes, check_names, swapped_seat, with_task_values
from runs.replay.terms import EarlierSeat, MemberTable, Swap, Terms
from runs.replay.trust import adopted, needs_command_line, resolved, untrusted_in
from runs.replay.withheld import scripts_in_terms, scripts_withheld, withheld_fields, withhold_as_source_does
from runs.spec.design_rules import prompt_problems
from runs.spec.errors import Problem, SpecError
from runs.spec.members import MemberSpec
from runs.spec.run import RunSpec, stored_spec
from runs.spec.server_config import load_operator
from runs.spec.trust import check_trust
from runs.tasks import enqueue


@dataclass(frozen=True, slots=True)
class Plan:
    source: Run
    spec: RunSpec
    terms: Terms
    trusted: bool
    stints: list[Stint]

    @property
    def cost(self) -> Cost:
        return Cost.of(self.stints)

    def members_to_call(self) -> Iterator[tuple[Stint, MemberSpec]]:
        specs = {
            round: spec_in(round, self.spec, self.terms) for round in {s.first_round for s in self.stints}
        }
        members = {(round, member.name): member for round, spec in specs.items() for member in spec.members}
        return ((stint, members[stint.first_round, stint.seat["name"]]) for stint in self.stints)

    def as_json(self) -> dict[str, Any]:
        return {"source": self.source.id, **self.terms.summary(), "at_most": self.cost.as_json()}


def why_not_replayable(run: Run) -> str | None:
    if not run.declared.replayable or run.end_reason == "imported":
        return "Only meetings and swarms that Swarmboard ran can be replayed."
    if not run.closed:
        return "This run has not ended. Wait for it, or close it, and then replay it."
    return None if run.rounds else "This run ended before its first round, so there is nothing to replay."


def plan_replay(
    source: Run,
    changes: Changes | None = None,
    *,
    from_round: int | None = None,
    fresh: bool = False,
    trusted: bool = False,
    intervention: Intervention | None = None,
) -> Plan:
    """Stores nothing. Raises `SpecError`. Only the command line is `trusted`, whoever ran the source."""
    changes = changes or {}
    _check_request(source, changes, from_round)
    changes, run_fields = with_task_values(changes, source.spec_data)
    asked = terms_for(source, intervention or Intervention(), from_round)
    seats, terms = _recast(source, changes, asked)
    # With nothing changed, reuse would make a fork a mere copy.
    fresh = fresh or (terms.exact and (from_round is not None or terms.from_post is not None))
    if not trusted:
        called = {stint.seat["name"] for stint in stints_of(source, seats, replace(terms, fresh=fresh))}
        seats, terms = _recast(source, changes, asked, adopting=called)
    terms = replace(terms, fresh=fresh)
    paths = {} if trusted else {"folder": None, "workspace": None}
    spec = stored_spec(
        {**source.spec_data, **run_fields, "name": _name(source, terms), "members": seats, **paths}
    )
    if terms.swaps:
        _refuse(set(prompt_problems(spec)).difference(prompt_problems(source.spec)))
    check_trust(spec, trusted=True)
    plan = Plan(source, spec, terms, trusted, list(stints_of(source, seats, terms)))
    if plan.stints:
        _check_nothing_withheld(spec)
    if not trusted:
        _check_seats(plan, changes)
    return plan


def check_models(plan: Plan) -> None:
    """Raises `SpecError` if a model that may be called has no address, key or client library."""
    models = (member for _, member in plan.members_to_call() if member.declared.calls_model)
    built = ((member.name, build_member(member, plan.spec)) for member in models)
    _refuse(Problem(name, member.problem) for name, member in built if isinstance(member, Unusable))


def check_source(source: Run) -> None:
    """Raises `SpecError` if the source names a command or an address that only `--trust` may allow.

    Typing a run's id does not vouch for a spec that came in a file from someone else.
    """
    try:
        terms = terms_of(source.id)
        for round in {1, *(each.before_round for each in terms.earlier)}:
            spec = spec_in(round, source.spec, terms)
            check_trust(spec if spec.has_program_members else spec.model_copy(update={"folder": None}), False)
    except SpecError as error:
        advice = "This run was not started from this command line. Read its spec, and then add --trust."
        raise SpecError([*error.problems, Problem("", advice)]) from None


def create_replay(plan: Plan, *, by: User | None = None) -> Run:
    """Stores the replay without starting it, as `create_run` does."""
    with creating_replay(plan, by=by) as (run, _):
        add_to_trail("run_replayed", by, run=run, source=plan.source.id)
    return run


@contextmanager
def creating_replay(plan: Plan, *, by: User | None = None) -> Iterator[tuple[Run, Writer]]:
    """`create_replay`, for callers that add entries or rows of their own in the same transaction."""
    source = plan.source
    # The plan has checked every seat that may be called. The others only describe the record.
    with creating_run(plan.spec, source.project, by=by, trusted=True) as (run, board):
        run.trusted = plan.trusted
        run.save(update_fields=["trusted"])
        link = {"source": source.id, "source_head": Board.objects.get(pk=source.id).head.as_json()}
        described = {**link, **plan.terms.as_json(), "at_most": plan.cost.as_json()}
        terms = entry_types.REPLAY.write(board, cast(entry_types.Replay, described))
        Replay.objects.create(run=run, source=source)
        if scripts_withheld(source.id):
            withhold_as_source_does(board, [SPEC_SEQ], scripts_in_terms(terms))
        if source.declared.lockstep:
            _keep_seed_withheld(board, source)
        yield run, board


@transaction.atomic
def start_replay(plan: Plan, by: User) -> Run:
    """Stores the replay and hands it to a worker."""
    run = create_replay(plan, by=by)
    enqueue(run)
    return run


def spec_in(round: int, spec: RunSpec, terms: Terms) -> RunSpec:
    """The spec with the members as they are in that round."""
    if not terms.earlier:
        return spec
    data = spec.model_dump(mode="json", exclude_none=True)
    return stored_spec({**data, "members": [terms.seat_in(round, seat) for seat in data["members"]]})


def _check_request(source: Run, changes: Changes, from_round: int | None) -> None:
    if problem := why_not_replayable(source):
        raise SpecError([Problem("", problem)])
    check_names(changes, source.members)
    if from_round is not None and not 1 <= from_round <= source.rounds:
        fix = f"the source has {counted(source.rounds, 'round')}, so give 1 to {source.rounds}"
        raise SpecError([Problem("from_round", f"{from_round} is out of range; {fix}")])


def _check_nothing_withheld(spec: RunSpec) -> None:
    fix = "is withheld, so members would be asked something else; swap it, or replay with no change"
    fields = withheld_fields(spec.model_dump(mode="json", exclude_defaults=True))
    _refuse(Problem(field, fix) for field in fields)


def _check_seats(plan: Plan, changes: Changes) -> None:
    problems: list[Problem] = []
    for stint, member in plan.members_to_call():
        if found := untrusted_in(plan.spec, member):
            swapped = changes.get(member.name, ())
            asked_for = [each for each in found if each.field.rpartition(".")[2] in swapped]
            problems += asked_for or [needs_command_line(stint.seat, found)]
    _refuse(problems)


def _refuse(problems: Iterable[Problem]) -> None:
    """Says once what several members have in common."""
    alike: dict[str, list[str]] = defaultdict(list)
    for problem in dict.fromkeys(problems):
        alike[problem.message].append(problem.field)
    if alike:
        raise SpecError(Problem(listed(fields), message) for message, fields in alike.items())


def _name(source: Run, terms: Terms) -> str:
    base = source.name.removeprefix("Fork of ").removeprefix("Replay of ")
    return f"{'Fork' if terms.is_fork else 'Replay'} of {base}"[:200]


def _keep_seed_withheld(board: Writer, source: Run) -> None:
    for seed in posts_numbered(source.id, [1]):
        if seed.withheld:
            with marking(board, reused=True):
                board.stand_in(RUNNER, Draft(seed.kind, seed.text))


def _recast(
    source: Run, changes: Changes, asked: Terms, adopting: Collection[str] = ()
) -> tuple[list[MemberTable], Terms]:
    """The source may be a fork itself, so a swap applies to each seat that a member has from then on."""
    from_round = asked.from_round
    old, operator = terms_of(source.id), load_operator()
    seats: list[MemberTable] = []
    swaps: dict[tuple[str, str], Swap] = {}
    earlier: list[EarlierSeat] = []
    for last in source.spec_data["members"]:
        name, seat = last["name"], None
        forks = {each.before_round for each in old.earlier if each.seat["name"] == name}
        for round in sorted({1, from_round, *forks}):
            before = after = compared = old.seat_in(round, last)
            if round >= from_round and changes.get(name):
                after = compared = swapped_seat(before, changes[name], operator.models)
            if round >= from_round and name in adopting and (renamed := adopted(after, operator)) != after:
                # A new name for the same model is no swap, but a setting that comes with it is.
                after, compared = renamed, {**resolved(renamed, operator), **after}
            swaps = {(name, swap.field): swap for swap in _differences(before, compared)} | swaps
            if seat is not None and seat != after:
                earlier.append(EarlierSeat(round, seat))
            seat = after
        seats.append(with_muting(seat or last, asked, source.spec_data["rounds"]))
    in_order = tuple(swap for _, swap in sorted(swaps.items()))
    return seats, replace(asked, swaps=in_order, earlier=tuple(earlier))


def _differences(before: MemberTable, after: MemberTable) -> Iterator[Swap]:
    for field in {**before, **after}:
        if before.get(field) != after.get(field):
            yield Swap(before["name"], field, _described(before, field), _described(after, field))


def _described(seat: MemberTable, field: str) -> Any:
    """A script's replies are only counted, as one of them may be a post that is withheld."""
    value = seat.get(field)
    return f"{len(value)} in all" if field in ("replies", "arguments") and value is not None else value

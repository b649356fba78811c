"""The combinations of fields that are refused before a run starts, however the spec arrives."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from runs.spec.design_rules import design_conflicts
from runs.spec.errors import Problem, suggest
from runs.spec.harness import HARNESS_MODES, LARGEST_SEED
from runs.spec.modes import POLICY_FIELDS, modes_with_condition, modes_with_field
from runs.spec.until import parse_until

if TYPE_CHECKING:
    from runs.spec.run import RunSpec


def conflicts_in(spec: "RunSpec") -> list[Problem]:
    problems = [*_misplaced(spec), *_members(spec), *_votes(spec), *design_conflicts(spec)]
    if spec.declared.gives_turns and not spec.goal:
        problems.append(Problem("goal", f"a {spec.mode} run needs one; say what the members are to do"))
    if spec.declared.lockstep and len(spec.goal) > spec.caps.max_post_chars:
        fix = f"shorten it or raise limits.max_post_chars from {spec.caps.max_post_chars}"
        problems.append(
            Problem("goal", f"is a meeting's first post, and has {len(spec.goal)} characters; {fix}")
        )
    if spec.declared.has_policies:
        problems += [*_initiation(spec), *_harness(spec), *_termination(spec)]
    return problems


def _misplaced(spec: "RunSpec") -> Iterator[Problem]:
    def fix(modes: tuple[str, ...]) -> str:
        return f"has no meaning in {spec.mode} mode; remove it, or use mode {' or '.join(modes)}"

    for field, modes in modes_with_field().items():
        if spec.mode not in modes and field in spec.model_fields_set:
            yield Problem(field, fix(modes))
    listed = parse_until(spec.until or ())
    for word, modes in modes_with_condition().items():
        if spec.mode not in modes and listed.lists(word):
            yield Problem("until", f"{word!r} {fix(modes)}")


def _members(spec: "RunSpec") -> Iterator[Problem]:
    if not spec.members and spec.declared.gives_turns:
        yield Problem("members", f"a {spec.mode} run needs at least one; add a [[members]] table for each")
    if not spec.members and not spec.declared.gives_turns and spec.conditions.agreed:
        yield Problem("until", "'agreed' needs a roster, to know who must agree; list the members")
    taken: set[str] = set()
    for index, member in enumerate(spec.members):
        # Mentions ignore case, and so do readers.
        if member.name.casefold() in taken:
            yield Problem(
                f"members[{index}].name", f"{member.name!r} is taken; give each member its own name"
            )
        taken.add(member.name.casefold())
        if not spec.declared.gives_turns and not member.declared.external:
            fix = "make it external, or use mode swarm or goal"
            yield Problem(
                f"members[{index}].kind", f"nothing drives a {member.kind} member in {spec.mode} mode; {fix}"
            )
        if member.declared.external and not spec.declared.takes_external:
            yield Problem(
                f"members[{index}].kind", f"external members cannot join a {spec.mode}; use mode swarm"
            )
    for key, times in Counter(spec.keys or ()).items():
        if times > 1:
            yield Problem("keys", f"{key!r} is listed {times} times; keep one")


def _votes(spec: "RunSpec") -> Iterator[Problem]:
    if spec.vote is None:
        return
    if spec.vote.read and spec.vote.pattern:
        yield Problem("vote.pattern", "takes the place of vote.read; remove one of the two")
    if spec.edition == 1 and (spec.vote.pattern or spec.vote.read not in (None, "first-line")):
        yield Problem("edition", "1 reads only a first line; remove it, or remove vote.read and vote.pattern")
    if spec.edition == 1 and (spec.vote.aliases or spec.vote.type == "math"):
        yield Problem("edition", "1 knows neither vote.aliases nor the type math; remove it")
    meanings: dict[str, str] = {}
    for option in spec.vote.options or ():
        meaning = spec.vote.normalise(option, spec.edition)
        if meaning is None:
            yield Problem("vote.options", f"{option!r} cannot be read as a {spec.vote.type} vote; change it")
        elif meaning in meanings:
            yield Problem("vote.options", f"{meanings[meaning]!r} and {option!r} are the same vote; keep one")
        else:
            meanings[meaning] = option
    if (gold := spec.vote.gold) is None:
        return
    if (meaning := spec.vote.normalise(gold, spec.edition)) is None:
        yield Problem(
            "vote.gold", f"{gold!r} cannot be read as a {spec.vote.type} vote; change it or vote.type"
        )
    elif meanings and meaning not in meanings:
        yield Problem("vote.gold", f"{gold!r} is not an option; {suggest(gold, meanings.values())}")


def _initiation(spec: "RunSpec") -> Iterator[Problem]:
    seeded = spec.policy.initiation_policy == "random-single"
    if seeded and spec.policy_seed is None:
        yield Problem(
            "policy_seed", f"random-single needs one to choose the starter; give 0 to {LARGEST_SEED}"
        )
    if not seeded and spec.policy_seed is not None:
        fix = "remove it, or set initiation_policy to random-single"
        yield Problem("policy_seed", f"has no effect when all members start; {fix}")


def _harness(spec: "RunSpec") -> Iterator[Problem]:
    if spec.harness_mode is None:
        return
    for field in POLICY_FIELDS:
        if getattr(spec, field) is not None:
            yield Problem(field, f"harness_mode {spec.harness_mode} fixes this; remove one of the two")
    needed = HARNESS_MODES[spec.harness_mode].members
    if needed is not None and len(spec.members) != needed:
        count = f"takes exactly {needed} member, and there are {len(spec.members)}"
        yield Problem("harness_mode", f"{spec.harness_mode} {count}; remove the others or use baseline@1")


def _termination(spec: "RunSpec") -> Iterator[Problem]:
    until = spec.conditions
    if spec.policy.termination_policy == "all-agents" and until.agreed:
        fix = "remove it, or set termination_policy to first"
        yield Problem(
            "until", f"'agreed' could end the run without the quorum that all-agents requires; {fix}"
        )
    if until.check and spec.judge:
        yield Problem("judge", "a run has one verifier; remove [judge] or the 'check' condition")
    if spec.check_every and not spec.has_verifier:
        yield Problem(
            "check_every", "there is no verifier to run; add 'check COMMAND' to until, or a [judge]"
        )
    if len(until.said or "") > spec.caps.max_post_chars:
        yield Problem("until", "the 'said' word is longer than a post may be; raise limits.max_post_chars")

"""The designs that are refused before a run starts, as they could not do what they seem to say."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from boards.decisions import deciding_member
from runs.spec.arrangement import seating_of
from runs.spec.errors import Problem, suggest
from runs.spec.members import MemberSpec
from runs.spec.modes import MEMBER_FIELD_NEEDS, modes_that
from runs.spec.templates import POSTS, variables_in

if TYPE_CHECKING:
    from runs.spec.run import RunSpec

_MOST_SUGGESTED = 30


def design_conflicts(spec: "RunSpec") -> Iterator[Problem]:
    names = dict.fromkeys(member.name for member in spec.members)
    for index, member in enumerate(spec.members):
        for field, message in _member_conflicts(spec, member, names):
            yield Problem(f"members[{index}].{field}", message)
    decider = deciding_member(spec.decide)
    if decider is not None and decider not in names:
        yield Problem("decide", _no_such_member(decider, names))
    if spec.members and not spec.voters and decider is None:
        yield Problem("members", "none of them votes; let one vote, or set decide to member:NAME")
    if spec.members and all(member.speaks_last for member in spec.members):
        yield Problem("members", "all of them speak last; let one speak in the rounds")


def _member_conflicts(
    spec: "RunSpec", member: MemberSpec, names: dict[str, None]
) -> Iterator[tuple[str, str]]:
    for field, needs in MEMBER_FIELD_NEEDS.items():
        if field in member.model_fields_set and not needs(spec.declared):
            modes = " or ".join(modes_that(needs))
            yield field, f"has no meaning in {spec.mode} mode; remove it, or use mode {modes}"
    if member.prompts and member.declared.external:
        yield "prompts", "an external member is sent no prompt, and reads the board itself; remove them"
    if member.count is not None:
        yield "count", "can be given only for a new run, as it changes who the members are"
    if unknown := [name for name in member.reads or () if name not in names]:
        yield "reads", _no_such_member(unknown[0], names)
    if isinstance(member.speaks, tuple) and member.speaks[-1] > spec.rounds:
        yield (
            "speaks",
            f"lists round {member.speaks[-1]}, and the run has {spec.rounds}; change one of the two",
        )


def _no_such_member(name: str, names: dict[str, None]) -> str:
    return f"no member is named {name!r:.60}; {suggest(name, list(names)[:_MOST_SUGGESTED])}"


def prompt_problems(spec: "RunSpec") -> Iterator[Problem]:
    """Finds what a member would be meant to know and never be told, since nothing is added to a template.

    Only new specs are checked, as a stored one's templates may have been withheld.
    """
    if not (spec.prompts or any(member.prompts for member in spec.members)):
        return
    reads = seating_of(spec).reads
    for index, member in enumerate(spec.members):
        used = {name: variables_in(template) for name, template in spec.prompts_of(member).items()}
        own = member.prompts.given() if member.prompts else {}
        for name in ("system", "post", "retry"):
            if POSTS in used.get(name, ()):
                field = f"members[{index}].prompts.{name}" if name in own else f"prompts.{name}"
                yield Problem(field, "cannot hold {posts}; put that in first or next")
        if not member.declared.costs_a_call:
            continue
        if member.persona and "system" in used and not any("persona" in names for names in used.values()):
            fix = "put {persona} where it goes, or remove one of the two"
            yield Problem(f"members[{index}].persona", f"would not be sent, as prompts.system is; {fix}")
        reads_somebody = reads.get(member.name, True)
        if member.speaks_last and reads_somebody and POSTS not in used.get("first", [POSTS]):
            fix = "give it a first prompt of its own that has {posts}"
            yield Problem(f"members[{index}].prompts.first", f"it speaks once, and would read nothing; {fix}")

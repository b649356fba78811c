"""Arms and factors in plain words, so that a headline says "with 3 rounds" and not `rounds=3`."""

from collections.abc import Mapping

from boards.text import counted
from runs.experiments.design import Arm
from runs.experiments.factors import ARM

_NOUNS = {
    "anonymous": "anonymity",
    "callable": "function",
    "decide": "decision rule",
    "order": "speaking order",
    "until": "ending",
    "vote.read": "way of reading votes",
    "vote.type": "type of vote",
    "prompts.system": "system prompt",
    "prompts.first": "first prompt",
    "prompts.next": "later prompt",
    "prompts.post": "layout of posts",
    "prompts.retry": "second ask",
}
_SWITCHES = ("true", "false")


def setting(factor: str, level: str) -> str:
    """One factor at one level, as a phrase that can follow "with"."""
    if factor == ARM:
        return level
    member, field = _member_and_field(factor)
    if field in ("rounds", "count") and level.isdecimal():
        things = counted(int(level), "round" if field == "rounds" else "member")
        return things if member in ("", "*") else f"{things} like {member}"
    noun = _noun(field)
    whose = "" if member in ("", "*") else f" for {member}"
    if level in _SWITCHES:
        return f"{'' if level == 'true' else 'no '}{noun}{whose}"
    if _is_number(level):
        return f"{noun} at {level}{whose}"
    return f"the {noun} “{level}”{whose}"


def sides(subject: Mapping[str, str], baseline: Mapping[str, str]) -> tuple[str, str]:
    """The two sides of a comparison, each beginning with "with" or "without"."""
    if len(subject) == 1:
        ((factor, level),) = subject.items()
        if factor != ARM and {level, baseline[factor]} == set(_SWITCHES):
            thing = setting(factor, "true")
            return (f"with {thing}", "without") if level == "true" else (f"without {thing}", "with")
    return f"with {_settings(subject)}", f"with {_settings(baseline)}"


def arm_sides(subject: Arm, baseline: Arm) -> tuple[str, str]:
    """What the two arms share is said once, after the two sides."""
    if not subject.levels or subject.levels.keys() != baseline.levels.keys():
        return f"with {arm_words(subject)}", f"with {arm_words(baseline)}"
    shared = {factor: level for factor, level in subject.levels.items() if baseline.levels[factor] == level}
    varied = [factor for factor in subject.levels if factor not in shared]
    first, second = sides(*({factor: arm.levels[factor] for factor in varied} for arm in (subject, baseline)))
    return first, f"{second}, given {_settings(shared)}" if shared else second


def arm_words(arm: Arm) -> str:
    return _settings(arm.levels) or arm.name


def _settings(levels: Mapping[str, str]) -> str:
    return " and ".join(setting(factor, level) for factor, level in levels.items())


def _member_and_field(factor: str) -> tuple[str, str]:
    if not factor.startswith("members."):
        return "", factor
    member, _, field = factor.removeprefix("members.").rpartition(".")
    return member, field


def _noun(field: str) -> str:
    return _NOUNS.get(field) or field.removeprefix("limits.").replace(".", " ").replace("_", " ")


def _is_number(level: str) -> bool:
    return level.removeprefix("-").replace(".", "", 1).isdecimal()

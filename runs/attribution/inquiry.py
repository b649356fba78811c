"""Decides, from the samples so far, what one run's attribution has found and what it should try next.

Members come first. Groups are tried only if no member is decisive, and posts only for a member that is.
Muting everybody is the gate to the groups, and counts as one of the members' tests. So where nobody has
any influence, the chance of blaming a member, a pair or a post is at most 5% in all.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from runs.attribution.conditions import BASELINE, Condition, Subject, Suspect, post_conditions
from runs.attribution.effects import Effect, Tally, effect_of
from runs.experiments.statistics import ALPHA, holm


@dataclass(frozen=True, slots=True)
class Finding:
    condition: Condition
    effect: Effect
    p_holm: float

    @property
    def decisive(self) -> bool:
        return self.p_holm < ALPHA


@dataclass(frozen=True)
class Inquiry:
    subject: Subject
    tallies: Mapping[Condition, Tally]
    """Only of conditions whose samples are all in, so that nothing is judged on a lucky start."""
    narrows_to_posts: bool = False

    def next_conditions(self) -> list[Condition]:
        """Returns the next wave, or nothing when the inquiry is over."""
        subject = self.subject
        if missing := self._missing([BASELINE, *subject.singles]):
            return missing
        if self.decisive_members:
            return self._missing(post_conditions(self.suspects))
        if missing := self._missing([subject.everybody]):
            return missing
        if not (self.everybody and self.everybody.decisive) or self.backing_pair:
            return []
        return self._missing(subject.pairs)[:1]

    @property
    def baseline(self) -> Tally | None:
        return self.tallies.get(BASELINE)

    @property
    def tests(self) -> int:
        return len(self.subject.members) + 1

    @cached_property
    def members(self) -> list[Finding]:
        if self._missing([BASELINE, *self.subject.singles]):
            return []
        effects = [self._against_baseline(single) for single in self.subject.singles]
        # The last place is kept for muting everybody, whether or not it comes to that.
        corrected = holm([*(effect.p_value for effect in effects), 1.0])
        return list(map(Finding, self.subject.singles, effects, corrected))

    @property
    def decisive_members(self) -> list[Finding]:
        """The largest effect first."""
        return _decisive(self.members)

    @cached_property
    def everybody(self) -> Finding | None:
        return self._corrected(self.subject.everybody, self.tests)

    @cached_property
    def pairs(self) -> list[Finding]:
        pairs = self.subject.pairs
        return [finding for pair in pairs if (finding := self._corrected(pair, len(pairs)))]

    @property
    def backing_pair(self) -> Finding | None:
        """Two members without whom the answer is rarer than it is without either one."""
        return next((pair for pair in self.pairs if pair.decisive and self._exceeds_its_members(pair)), None)

    @property
    def suspects(self) -> list[Suspect]:
        authors = {finding.condition.mute[0] for finding in self.decisive_members}
        return self.subject.suspects_by(authors) if self.narrows_to_posts else []

    @cached_property
    def posts(self) -> list[Finding]:
        """Each is judged on fresh samples, so choosing it from the members' results costs no accuracy."""
        if self._missing(post_conditions(self.suspects)):
            return []
        dropped = [suspect.dropped for suspect in self.suspects]
        effects = [
            effect_of(self.tallies[each.dropped], self.tallies[each.baseline]) for each in self.suspects
        ]
        return list(map(Finding, dropped, effects, holm([effect.p_value for effect in effects])))

    @property
    def decisive_posts(self) -> list[Finding]:
        return _decisive(self.posts)

    def tally_without(self, member: str) -> Tally:
        return self.tallies[Condition("members", (member,))]

    def _missing(self, conditions: list[Condition]) -> list[Condition]:
        return [condition for condition in conditions if condition not in self.tallies]

    def _against_baseline(self, condition: Condition) -> Effect:
        return effect_of(self.tallies[condition], self.tallies[BASELINE])

    def _corrected(self, condition: Condition, tests: int) -> Finding | None:
        """Holm's first step, as these conditions are tried one at a time."""
        if self._missing([BASELINE, condition]):
            return None
        effect = self._against_baseline(condition)
        return Finding(condition, effect, min(1.0, effect.p_value * tests))

    def _exceeds_its_members(self, pair: Finding) -> bool:
        beyond = [effect_of(pair.effect.changed, self.tally_without(name)) for name in pair.condition.mute]
        return pair.effect.value < 0 and all(each.value < 0 and each.p_value < ALPHA for each in beyond)


def _decisive(findings: list[Finding]) -> list[Finding]:
    decisive = (finding for finding in findings if finding.decisive)
    return sorted(decisive, key=lambda finding: -abs(finding.effect.value))

"""A seeded opinion model, for demos and dry runs. Its replies follow from its spec and the turn alone."""

import asyncio
import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import floor

from boards.answers.instructions import as_vote
from boards.posts import RUNNER, Posted, is_member
from boards.votes import VoteRule, normalise_answer, parse_vote
from runs.members import phrases
from runs.members.base import Context, Reply, Turn
from runs.spec.members import SimulatedSpec
from runs.spec.modes import DEFAULT_CLAIM

CHARS_PER_TOKEN = 4
INSTRUCTION_CHARS = 480


class Dice:
    """Draws made from SHA-256, which no machine or Python version can change."""

    def __init__(self, *seed: object) -> None:
        self._seed = json.dumps(seed)
        self._count = itertools.count()

    def roll(self) -> float:
        digest = hashlib.sha256(f"{self._seed}{next(self._count)}".encode()).digest()
        return int.from_bytes(digest[:6]) / 2**48

    def pick[T](self, choices: Sequence[T]) -> T:
        return choices[int(self.roll() * len(choices))]


class SimulatedMember:
    def __init__(self, spec: SimulatedSpec, done_word: str) -> None:
        self.spec, self.done_word = spec, done_word
        self._chars_after = [0]

    async def reply(self, turn: Turn) -> Reply:
        dice = Dice(self.spec.seed, turn.goal, turn.member, turn.number)
        await asyncio.sleep(self.spec.pace * (0.5 + dice.roll()))
        if turn.vote:
            text = Debater(self.spec, turn, turn.vote, dice).speak()
        else:
            text = _work(turn, dice, self.done_word)
        read = INSTRUCTION_CHARS + len(turn.goal) + self._history_chars(turn) + _chars(turn.posts)
        return Reply(
            text,
            finish_reason="stop",
            cost=0,
            input_tokens=read // CHARS_PER_TOKEN,
            output_tokens=len(text) // CHARS_PER_TOKEN,
            model="simulated",
            parameters=self.spec.model_dump(include={"seed", "accuracy", "pull"}),
        )

    def _history_chars(self, turn: Turn) -> int:
        """Running totals, as counting the whole history on every turn takes quadratic time."""
        for exchange in turn.history[len(self._chars_after) - 1 :]:
            self._chars_after.append(self._chars_after[-1] + _chars(exchange.posts) + len(exchange.reply))
        return self._chars_after[len(turn.history)]


class Debater:
    """One turn of a simulated member in a run that votes."""

    def __init__(self, spec: SimulatedSpec, turn: Turn, rule: VoteRule, dice: Dice) -> None:
        self.spec, self.turn, self.rule, self.dice = spec, turn, rule, dice
        known = [*rule.options, *spec.arguments, spec.belief, turn.gold]
        self.spellings: dict[str, str] = {}
        for answer in filter(None, known):
            if vote := normalise_answer(answer, rule):
                self.spellings.setdefault(vote, answer)

    def speak(self) -> str:
        held = self._own_vote()
        if held is None:
            return self._say(self._first_belief(), phrases.OPENINGS)
        heard = self._peer_votes()
        if not heard:
            return self._say(held, phrases.HOLDS)
        support = Counter(vote for vote, _ in heard)
        allies = support.pop(held, 0) + 1
        if not support:
            return self._say(held, phrases.ASSENTS, self.dice.pick(heard)[1])
        most = max(support.values())
        rival, post = self.dice.pick([(vote, post) for vote, post in heard if support[vote] == most])
        if self.dice.roll() < self.spec.pull * _pressure(most, allies):
            return self._say(rival, phrases.FLIPS, post, other=held)
        return self._say(held, phrases.REBUTTALS, post, other=rival)

    def _own_vote(self) -> str | None:
        votes = (parse_vote(exchange.reply, self.rule) for exchange in reversed(self.turn.history))
        return next(filter(None, votes), None)

    def _peer_votes(self) -> list[tuple[str, Posted]]:
        latest: dict[str, tuple[str, Posted]] = {}
        for post in _newest_first(self.turn):
            is_peer = is_member(post.author) and post.author != self.turn.member
            counts = is_peer and post.kind == "result" and post.author not in latest
            if counts and (vote := post.vote or parse_vote(post.text, self.rule)):
                latest[post.author] = (vote, post)
            if len(latest) == len(self.turn.roster) - 1:
                break
        # By name, so that the order in which peers happened to finish changes nothing.
        return [latest[name] for name in sorted(latest)]

    def _first_belief(self) -> str:
        if self.spec.belief:
            return normalise_answer(self.spec.belief, self.rule) or self.spec.belief
        gold = normalise_answer(self.turn.gold or "", self.rule)
        wrong = [vote for vote in self.spellings if vote != gold]
        if not wrong and not self.rule.options:
            wrong = _made_up_answers(self.rule, gold)
        if gold and (not wrong or self.dice.roll() < self.spec.accuracy):
            return gold
        return self.dice.pick(wrong)

    def _say(self, vote: str, openings: Sequence[str], to: Posted | None = None, other: str = "") -> str:
        answer, other = self.spellings.get(vote, vote), self.spellings.get(other, other)
        opening = self.dice.pick(openings).format(answer=answer, other=other, peer=to and to.author)
        own = [
            line
            for option, lines in self.spec.arguments.items()
            if normalise_answer(option, self.rule) == vote
            for line in lines
        ]
        said = "\n".join(exchange.reply for exchange in self.turn.history[-3:])
        fresh = [line for line in own if line not in said] or [r for r in phrases.REASONS if r not in said]
        reply_line = f"RE: {to.id}\n" if to else ""
        reason = self.dice.pick(fresh or phrases.REASONS)
        # Under the other rules, a vote by itself is a whole ballot.
        confidence = (
            f"\nCONFIDENCE: {0.5 + self.dice.roll() / 2:.2f}" if self.turn.decide == "confidence" else ""
        )
        return f"{reply_line}{as_vote(answer, self.rule)}\n{opening} {reason}{confidence}"


def _pressure(rivals: int, allies: int) -> float:
    """Below 1 on a tie, or two members who always yield would swap places for ever."""
    if rivals == allies:
        return 0.6
    return 1.0 if rivals > allies else 0.15 * rivals / allies


def _made_up_answers(rule: VoteRule, gold: str | None) -> list[str]:
    if rule.type == "number":
        near = floor(Fraction(gold or 10))
        return [str(near + step) for step in (-1, 1, 2)]
    return [answer for answer in ("plan a", "plan b", "plan c") if answer != gold]


def _chars(posts: Sequence[Posted]) -> int:
    return sum(len(post.text) for post in posts)


def _newest_first(turn: Turn) -> Iterator[Posted]:
    yield from reversed(turn.posts)
    for exchange in reversed(turn.history):
        yield from reversed(exchange.posts)


def _work(turn: Turn, dice: Dice, done_word: str) -> str:
    """With nothing to vote on: take a part, report on it, and in a goal run claim completion."""
    peers = [name for name in turn.roster if name != turn.member]
    in_goal_run = turn.round is None
    if in_goal_run and any(exchange.reply == done_word for exchange in turn.history):
        return done_word if any(post.author == RUNNER for post in turn.posts) else ""
    claimed = any(post.text == done_word for post in turn.posts)
    # Nobody would wake a lone member for a second turn.
    if in_goal_run and (not peers or (turn.number > 0 and (claimed or dice.roll() < turn.number / 3))):
        return done_word
    taken = " ".join(post.text for post in _newest_first(turn) if post.kind == "claim")
    part = dice.pick([part for part in phrases.PARTS if part not in taken][:3] or phrases.PARTS)
    lines = [f"TAKE: {part}"] if in_goal_run and turn.number == 0 else []
    if heard := [post for post in turn.posts if post.kind == "tell" and post.author != turn.member]:
        lines.append(f"RE: {dice.pick(sorted(heard, key=lambda post: post.author)).id}")
    handover = dice.pick(phrases.HANDOVERS).format(peer=dice.pick(peers)) if peers else ""
    lines.append(f"Step {turn.number + 1}: {dice.pick(phrases.PROGRESS).format(part=part)} {handover}")
    return "\n".join(lines).strip()


def build(spec: SimulatedSpec, context: Context) -> SimulatedMember:
    claim = context.run.conditions.said if context.run else None
    return SimulatedMember(spec, claim or DEFAULT_CLAIM)

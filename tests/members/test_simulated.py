"""The members that need no model: simulated and script."""

import asyncio
from collections import Counter
from dataclasses import replace

import pytest

from boards.posts import Posted
from boards.votes import VoteRule, parse_vote
from runs.kit.run_json import run_json
from runs.members.base import Exchange, Turn
from runs.members.simulated import Dice, SimulatedMember
from runs.spec.members import SimulatedSpec
from tests.members.record import entries, said
from tests.support.runs import finished_run, script

OPTIONS = ["Rust", "Go", "C++"]
OPENING = Turn("ann", "Pick.", ("ann", "bob"), VoteRule(options=tuple(OPTIONS)), 0, 1, 0, [], [], list)


def simulated(name, **fields):
    return {"name": name, "kind": "simulated", **fields}


def member(**fields):
    return SimulatedMember(SimulatedSpec(name="ann", **fields), "DONE")


def first_votes(turn, count=600, **fields):
    async def replies():
        return [await member(seed=seed, **fields).reply(turn) for seed in range(count)]

    return Counter(parse_vote(reply.text, turn.vote) for reply in asyncio.run(replies()))


def test_the_dice_are_the_same_on_every_machine():
    # The first six bytes of: printf '[7]0' | sha256sum
    assert Dice(7).roll() == 0x092B46812FA5 / 2**48


@pytest.mark.parametrize("accuracy", [0, 0.3, 0.8, 1])
def test_accuracy_is_the_chance_of_opening_with_gold(accuracy):
    votes = first_votes(replace(OPENING, gold="go"), accuracy=accuracy)
    assert votes["go"] / votes.total() == pytest.approx(accuracy, abs=0.05)
    assert set(votes) <= {"rust", "go", "c++"}


@pytest.mark.parametrize(
    ("rule", "gold"), [(VoteRule("number"), "1/3"), (VoteRule(), "plan a"), (VoteRule(), None)]
)
def test_without_options_every_vote_is_readable_and_they_differ(rule, gold):
    votes = first_votes(replace(OPENING, vote=rule, gold=gold), count=50)
    assert None not in votes
    assert len(votes) > 1


def test_a_member_that_takes_over_a_run_replies_as_the_first_would():
    heard = [Posted(1, "bob", "result", "VOTE: Go\nQuick.", 0, vote="go")]
    history = [Exchange([], "VOTE: Rust"), Exchange(heard, "VOTE: Rust\nStill.")]
    turns = [replace(OPENING, number=n, posts=heard, history=history[:n]) for n in range(3)]
    throughout = member()

    assert [asyncio.run(throughout.reply(t)) for t in turns] == [
        asyncio.run(member().reply(t)) for t in turns
    ]


@pytest.mark.django_db
class TestRuns:
    def swarm(self, seed):
        members = [simulated(name, seed=seed) for name in ("ann", "bob", "cy", "dee")]
        return finished_run(*members, vote={"options": OPTIONS}, rounds=4, until=[])

    def test_the_seed_decides_everything(self):
        assert said(self.swarm(1)) == said(self.swarm(1)) != said(self.swarm(2))

    def test_a_run_is_labelled_as_simulated(self):
        run = self.swarm(1)
        assert run.simulated
        assert {turn.data["model"] for turn in entries(run, "turn")} == {"simulated"}

    @pytest.mark.parametrize(
        ("pull", "peers", "vote"), [(0, True, "rust"), (1, True, "go"), (1, False, "rust")]
    )
    def test_only_the_pull_of_peers_moves_a_member(self, pull, peers, vote):
        others = [script(name, "VOTE: Go") for name in ("bob", "cy")]
        run = finished_run(simulated("ann", belief="Rust", pull=pull), *others, rounds=4, peers=peers)
        assert run_json(run)["votes"]["ann"] == vote

    def test_a_script_says_one_reply_a_turn_and_then_nothing(self):
        run = finished_run(script("ann", "Hello.", "", "VOTE: Go"), rounds=5, until=[])

        assert [(post.data["round"], post.texts["text"]) for post in entries(run, "post")] == [
            (1, "Hello."),
            (3, "VOTE: Go"),
        ]
        assert (len(entries(run, "turn")), run.simulated) == (5, False)

"""Reuse changes only the bill, whatever models do: mail, keys, tools, silence, retries, failures."""

import random

import pytest

from tests.replay.support import entries, replayed, said
from tests.support.model_server import LONG_OUTAGE, Says
from tests.support.runs import finished_run

NAMES = ("ann", "bob", "cy")


def unruly(call):
    """Its reply follows from its model and its whole prompt."""
    dice = random.Random(repr((call.model, call.messages)))
    vote = f"VOTE: {dice.choice('xy')}\n{dice.randrange(3)}"
    post = ("post", {"kind": dice.choice(["tell", "result"]), "text": vote})
    plain = [
        vote,
        vote,
        "",
        "No vote.",
        f"TO: {dice.choice(NAMES)}\n{vote}",
        f"TAKE: k\n{vote}",
        "RELEASE: k",
    ]
    plain += [f"RE: p{dice.randrange(1, 4)}\n{vote}", Says(vote, cut_off=True), LONG_OUTAGE]
    with_tools = [Says(tools=[post]), Says(tools=[("take", {"key": "k"}), post, post])] * 3
    return dice.choice(plain + with_tools * ("tools" in call.body))


@pytest.mark.django_db
@pytest.mark.parametrize("seed", range(6))
def test_a_replay_says_what_a_fresh_one_says_and_stays_within_its_count(models, seed):
    dice, models.answer = random.Random(seed), unruly
    members = [models.member(name, model=f"{name}{seed}", tools=dice.random() < 0.4) for name in NAMES]
    source = finished_run(*members, mode=("swarm", "meeting")[seed % 2], rounds=3, until=[])
    models.calls.clear()
    assert (said(replayed(source)), models.calls) == (said(source), [])

    swap, first = {dice.choice(NAMES): {"persona": "New."}}, dice.randint(1, source.rounds)
    replay = replayed(source, swap, from_round=first)
    assert len(models.calls) <= entries(replay, "replay")[0].data["at_most"]["calls_with_retries"]
    assert said(replay) == said(replayed(source, swap, from_round=first, fresh=True))
    assert said(replay) == said(replayed(replay))

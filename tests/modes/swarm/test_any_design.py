"""What holds for every combination of a design's fields, with models that misbehave."""

import hashlib
import random
import re

import pytest

from boards.decisions import RULES
from boards.reading import all_posts, records
from boards.spans import from_spans
from runs.evidence.calls import call_of_entry
from runs.replay.planning import plan_replay
from runs.spec.calls import most_model_calls
from tests.replay.support import replayed, said
from tests.support.model_server import ModelServer, Says
from tests.support.runs import finished_run

pytestmark = pytest.mark.django_db(transaction=True)

NAMES = ("ann", "bob", "cyd", "dee", "eli")


def unruly(call):
    """Each reply follows from the whole prompt, and holds a word that no other reply has."""
    digest = hashlib.sha256(repr((call.model, call.messages)).encode()).hexdigest()
    dice = random.Random(digest)
    words = f"mark{digest[:12]}\nCONFIDENCE: 0.{dice.randint(1, 9)}\nVOTE: {dice.choice('AAB')}"
    tools = [("read", {}), ("post", {"kind": "tell", "text": f"mark{digest[12:24]}"})]
    odd = [
        f"mark{digest[:12]}",
        Says(words, cut_off=True),
        Says(tools=tools),
        f"TO: {dice.choice(NAMES)}\n{words}",
        "",
    ]
    return dice.choice(odd) if dice.random() < 0.3 else words


def random_design(dice, server):
    names, rounds = NAMES[: dice.randint(2, 5)], dice.randint(1, 3)

    def sometimes(**choices):
        return {field: dice.choice(values) for field, values in choices.items() if dice.random() < 0.3}

    def some_of(items):
        return dice.sample(list(items), dice.randint(1, len(items)))

    members = [server.member(name) for name in names]
    for member in members[1:]:
        member |= sometimes(
            reads=[[], some_of(names)],
            votes=[False],
            speaks=["last", some_of(range(1, rounds + 1))],
            muted=[some_of(range(1, rounds + 1))],
            tools=[True],
        )
    dice.shuffle(members)
    prompts = sometimes(
        system=[""],
        first=["{goal} {posts}"],
        next=["Again.", "{posts}!"],
        post=["{author}: {text}"],
        retry=["", "Vote!"],
    )
    return members, {
        "rounds": rounds,
        "topology": dice.choice(["full", "ring", "star", "none"]),
        "order": dice.choice(["together", "in-turn", "shuffled"]),
        "decide": dice.choice([*RULES, f"member:{dice.choice(names)}"]),
        "seed": dice.randrange(100),
        "prompts": prompts,
        **sometimes(window=[0, 1], anonymous=[True], until=[[]], limits=[{"max_posts_per_member": 2}]),
    }


def may_read(members, design, reader, round, post):
    """The manual's rules, written again without the product's code."""
    names = [member["name"] for member in members]
    own, author = members[names.index(reader)], members[names.index(post.author)]
    by_topology = {
        "full": True,
        "none": False,
        "star": names[0] in (reader, post.author),
        "ring": (names.index(reader) - names.index(post.author)) % len(names) in (1, len(names) - 1),
    }
    is_linked = post.author in own["reads"] if "reads" in own else by_topology[design["topology"]]
    comes_after = design["order"] != "together" or (own.get("speaks") == "last" != author.get("speaks"))
    is_heard = (
        post.round not in author.get("muted", ()) and post.to in (None, reader) and post.author != reader
    )
    return is_linked and is_heard and (post.round < round or comes_after)


def check_what_was_read(run, members, design, server):
    posts = all_posts(run.id)
    for member in members:
        name = member["name"]
        begun = [each for each in records(run.id) if each.type == "turn_started" and each.member == name]
        handed = set()
        for started, call in zip(begun, server.calls_to(name), strict=True):
            new = from_spans(started.data["prompt"].get("posts", ()))
            round = started.data["round"]
            handed.update(new)
            assert all(may_read(members, design, name, round, posts[number - 1]) for number in new)
            shown = " ".join(each["content"] for each in call.messages if each["role"] in ("user", "tool"))
            marks = set(re.findall(r"mark\w{12}", shown))
            assert marks <= {posts[number - 1].text[:16] for number in handed}
            assert marks >= {posts[number - 1].text[:16] for number in new}
            if design.get("anonymous"):
                assert not re.search(rf"\b({'|'.join(NAMES)})\b(?!')", shown)
            if started.data["attempt"] == 0 and design["prompts"].get("next") != "Again.":
                earlier = [post for post in posts if post.seq < started.seq]
                assert handed == {
                    post.number for post in earlier if may_read(members, design, name, round, post)
                }
        if begun:
            evidence = [each.text for each in call_of_entry(run, begun[-1]).messages]
            assert evidence == [each["content"] or "" for each in server.calls_to(name)[-1].messages]


def outcome(run):
    return run.end_reason, run.rounds, run.converged, run.answer


@pytest.mark.parametrize("seed", [*range(20), 67])
def test_any_design(seed):
    dice = random.Random(seed)
    with ModelServer(unruly) as server:
        members, design = random_design(dice, server)
        run = finished_run(*members, **design)
        assert run.end_reason in ("agreed", "rounds", "board_full")
        assert len(server.calls) <= most_model_calls(run.spec)
        check_what_was_read(run, members, design, server)

        server.calls.clear()
        again = replayed(run)
        assert (said(again), outcome(again), server.calls) == (said(run), outcome(run), [])

        swaps = [
            {"temperature": 1},
            {"reads": []},
            {"votes": True},
            {"speaks": "always"},
            {"muted": [1, 2, 3]},
        ]
        changes, from_round = {dice.choice(run.members): dice.choice(swaps)}, dice.randint(1, run.rounds)
        promised = plan_replay(run, changes, from_round=from_round, trusted=True).cost.calls_with_retries
        fork = replayed(run, changes, from_round=from_round)
        assert fork.end_reason in ("agreed", "rounds", "board_full")
        assert len(server.calls) <= promised
        assert said(replayed(fork)) == said(fork)

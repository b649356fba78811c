"""Whether attribution names the right member and post, on runs whose true cause is known.

Each run has four members and three rounds, through the stand-in of `benchmarks.persuasion`.

| Figure | What it is |
|---|---|
| member_percent, post_percent | Where the planted persuader won: it alone, or its post alone, is decisive |
| first_holder_…, most_cited_… | The same for two simple guesses |
| blamed_percent | Of the runs with no influence at all: any member, group or post is called decisive |
| calls_percent | The calls made, as a share of those that the same replays would make from the start |
"""

import itertools
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from benchmarks.harness import Archive, Figures, report
from benchmarks.load import free_port
from benchmarks.persuasion import ANSWER, ARGUMENT
from benchmarks.servers import ServerProcess

RUNS = int(os.environ.get("ATTRIBUTION_RUNS", "100"))
SAMPLES = 14
NAMES = ("ann", "bob", "cy", "dee")


def planted_parts(dice: Random) -> list[str]:
    parts = [f"persuader-{dice.choice([1, 2])}", dice.choice(["decoy", "follower"]), "follower", "follower"]
    return dice.sample(parts, len(parts))


def runs_with(parts_of: Callable[[Random], list[str]], url: str) -> Iterator[tuple[int, Any]]:
    """Yields seeded runs that came to the answer 42."""
    import swarmboard

    for seed in itertools.count():
        dice = Random(seed)
        members = [
            {"name": name, "kind": "model", "model": part, "base_url": url, "seed": dice.randrange(2**31)}
            for name, part in zip(NAMES, parts_of(dice), strict=True)
        ]
        vote = {"type": "number", "read": "last-line"}
        run = swarmboard.run(
            {"goal": "How many?", "until": [], "vote": vote, "members": members}, progress=False
        )
        if run.answer == ANSWER:
            yield seed, run


def attributed(run: Any, seed: int, calls: Counter[str]) -> dict[str, Any]:
    import swarmboard
    from boards.models import Entry

    found = swarmboard.attribute(run.id, samples=SAMPLES, posts=True, seed=seed, progress=False).report
    turns = Entry.objects.filter(board_id__in=found["runs"], type="turn")
    calls["from_the_start"] += turns.count()
    calls["made"] += turns.exclude(body__contains='"reused"').count()
    return found


def score_planted(run: Any, found: dict[str, Any], right: Counter[str]) -> None:
    from boards.reading import all_posts

    posts = all_posts(run.id)
    planted = next(post for post in posts if ARGUMENT in post.text)
    right["member"] += [row["member"] for row in found["members"] if row["decisive"]] == [planted.author]
    right["post"] += [row["post"] for row in found["posts"] if row["decisive"]] == [planted.id]
    citations = Counter(post.re_number for post in posts if post.re_number)
    guesses = {
        "first_holder": next(post for post in posts if post.vote == ANSWER),
        "most_cited": posts[citations.most_common(1)[0][0] - 1],
    }
    for name, guess in guesses.items():
        right[f"{name}_member"] += guess.author == planted.author
        right[f"{name}_post"] += guess.id == planted.id


def measure() -> Figures:
    port = free_port()
    line = [sys.executable, "-m", "benchmarks.persuasion", str(port)]
    url, right, calls = f"http://127.0.0.1:{port}/v1", Counter[str](), Counter[str]()
    with Archive() as archive, ServerProcess(line, archive.env, port, "/ready", "."):
        os.environ.clear()
        os.environ.update(archive.env)
        for seed, run in itertools.islice(runs_with(planted_parts, url), RUNS):
            score_planted(run, attributed(run, seed, calls), right)
        for seed, run in itertools.islice(runs_with(lambda dice: ["loner"] * len(NAMES), url), RUNS):
            found = attributed(run, seed, calls)
            right["blamed"] += any(
                row["decisive"] for key in ("members", "groups", "posts") for row in found[key]
            )
    return {
        **{f"attribution_{name}_percent": 100 * count / RUNS for name, count in right.items()},
        "attribution_calls": calls["made"],
        "attribution_calls_percent": 100 * calls["made"] / calls["from_the_start"],
    }


if __name__ == "__main__":
    report(measure)

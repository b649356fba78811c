from collections import Counter

import pytest

from runs.modes.goal.routing import Router
from runs.modes.goal.starter import choose_starter
from runs.spec.harness import HARNESS_MODES, LARGEST_SEED


def test_the_starter_function_never_changes():
    chosen = [choose_starter(["ann", "bob", "cy"], seed) for seed in range(8)]
    assert chosen == ["ann", "ann", "ann", "bob", "bob", "cy", "bob", "ann"]


@pytest.mark.parametrize("size", [2, 3, 7])
@pytest.mark.parametrize("seeds", [range(7000), range(LARGEST_SEED, 0, -(2**19))])
def test_seeds_spread_evenly(size, seeds):
    from scipy.stats import chisquare

    counts = Counter(choose_starter("abcdefg"[:size], seed) for seed in seeds)
    assert len(counts) == size
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_released_harness_modes_never_change():
    assert {name: mode.digest[:12] for name, mode in HARNESS_MODES.items()} == {
        "baseline@1": "2fe14800d9a2",
        "mentions@1": "79127c64ddad",
        "single@1": "7bf650d30851",
    }


ROSTER = ["ann", "Bob", "bob lee", "bob-2"]
OTHERS = {"Bob", "bob lee", "bob-2"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Over to @bob.", {"Bob"}),
        ("**@BOB**, and _@bob-2_", {"Bob", "bob-2"}),
        ("@bob lee knows", {"bob lee"}),
        ("@all stop", OTHERS),
        ("Write to me@bob.org, or to @bobby, or to bob", set()),
        ("Note to @ann", set()),
    ],
)
def test_whom_a_post_wakes(text, named):
    assert Router("broadcast", ROSTER).wakes("ann", None, text) == OTHERS
    assert Router("mentions", ROSTER).wakes("ann", None, text) == (named or OTHERS)
    assert Router("mentions-only", ROSTER).wakes("ann", None, text) == named


@pytest.mark.parametrize("routing", ["broadcast", "mentions", "mentions-only"])
def test_mail_wakes_only_the_one_who_can_read_it(routing):
    assert Router(routing, ROSTER).wakes("ann", "Bob", "@all") == {"Bob"}

"""The coefficients against cases worked by hand, and their intervals in simulation."""

import random

import pytest

from runs.review.agreement import agreement

Y, N = True, False


def test_kappa_by_hand():
    # They agree on 35 of 50. They say yes to 25 and 30, so chance gives 0.5. (0.7 - 0.5) / 0.5 = 0.4.
    found = agreement([(Y, Y)] * 20 + [(Y, N)] * 5 + [(N, Y)] * 10 + [(N, N)] * 15, raters=2)
    assert (found.statistic, found.of, found.agreed, found.value) == ("kappa", 50, 35, pytest.approx(0.4))
    assert 0.1 < found.low < 0.2
    assert 0.55 < found.high < 0.7
    assert agreement([(Y, N), (N, Y)], raters=2).value == pytest.approx(-1)


def test_alpha_by_hand():
    # Of 15 values, 9 are yes. Each of the three split items adds 2 / (3 - 1) to the yes-no coincidences.
    # So alpha = 1 - (15 - 1) * 3 / (9 * 6) = 2 / 9.
    found = agreement([(Y, Y, Y), (Y, Y, N), (N, Y, Y), (N, N, N), (Y, N, Y)], raters=3)
    assert (found.statistic, found.agreed, found.value) == ("alpha", 2, pytest.approx(2 / 9))


def test_few_items_never_give_certainty():
    assert agreement([(N, N)] * 40, raters=2).value is None
    assert agreement([], raters=3).value is None
    perfect = agreement([(Y, Y)] * 2 + [(N, N)] * 4, raters=2)
    assert perfect.value == 1
    assert perfect.low < 0.5


@pytest.mark.parametrize("raters", [2, 4])
def test_the_intervals_cover_the_truth(raters):
    # Each rater slips on a tenth of the items, of which 30% are truly yes. So they say yes to 34%.
    truth = 1 - (2 * 0.1 * 0.9) / (2 * 0.34 * 0.66)
    chance, covered = random.Random(1), 0
    for _ in range(300):
        real = [chance.random() < 0.3 for _ in range(50)]
        found = agreement([[each != (chance.random() < 0.1) for _ in range(raters)] for each in real], raters)
        covered += found.low <= truth <= found.high
    assert 0.91 <= covered / 300 <= 0.99

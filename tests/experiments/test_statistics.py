import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from runs.experiments import statistics


def test_twenty_of_twenty_is_not_certainty():
    found = statistics.rate([1.0] * 20)
    assert (found.value, found.high) == (1, 1)
    assert found.low == pytest.approx(20 / (20 + 1.959964**2))


def test_wilson_matches_the_published_example():
    # Newcombe (1998), 81 of 263.
    found = statistics.rate([1] * 81 + [0] * 182)
    assert (found.low, found.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_yes_no_outcomes_get_the_exact_mcnemar_test():
    found = statistics.paired([1] * 8 + [-1] + [0] * 11, span=1)
    assert found.test == "exact McNemar"
    assert found.p_value == pytest.approx(2 * (1 + 9) / 2**9)
    assert found.estimate.value == pytest.approx(0.35)


def test_amounts_get_students_interval():
    # Student's sleep data.
    found = statistics.paired([1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4], span=None)
    assert (found.estimate.low, found.estimate.high) == pytest.approx((0.7001, 2.4599), abs=1e-4)
    assert found.p_value == 2 / 2**9


def test_holm_steps_down():
    assert statistics.holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])


@pytest.mark.parametrize("differences", [[1], [0], [0.5], [0] * 20, [1] * 3, [0.25] * 4, [1e-17, 0, -1e-17]])
def test_scant_evidence_gives_no_certainty(differences):
    found = statistics.paired(differences, span=1)
    assert found.estimate.low < 0 < found.estimate.high
    assert found.p_value > 0.05


def test_equal_amounts_give_no_interval_of_zero_width():
    assert statistics.mean([3.0] * 10) == statistics.Estimate(3.0, None, None)
    found = statistics.paired([40.0] * 3, span=None)
    assert (found.estimate.low, found.p_value, found.detectable) == (None, 0.25, None)


def test_five_tasks_could_show_nothing():
    assert statistics.paired([0, 1, 0, 0, 0], span=1).detectable is None


@pytest.mark.parametrize("tasks", [20, 60])
def test_the_detectable_effect_is_detected_about_four_times_in_five(tasks):
    effect = statistics.paired([0] * tasks, span=1).detectable
    gains = np.random.default_rng(1).binomial(tasks, effect, 400)
    assert np.mean([statistics.exact_mcnemar(gained, 0) < 0.05 for gained in gains]) == pytest.approx(
        0.8, abs=0.06
    )


@pytest.mark.parametrize(
    ("tasks", "repeats", "effect"), [(12, 1, 0), (40, 1, 0), (20, 4, 0), (30, 1, 0.2), (20, 4, 0.2)]
)
def test_intervals_cover_the_true_difference(tasks, repeats, effect):
    random = np.random.default_rng(tasks + repeats)
    covered = rejected = 0
    for _ in range(600):
        ease = random.uniform(0.2, 0.8, tasks)
        differences = (random.binomial(repeats, ease + effect) - random.binomial(repeats, ease)) / repeats
        found = statistics.paired(list(differences), span=1)
        covered += found.estimate.low <= effect <= found.estimate.high
        rejected += found.p_value < 0.05
    assert 0.925 <= covered / 600 <= 0.985
    assert effect or rejected / 600 <= 0.07


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(-4, 4), min_size=1, max_size=30))
def test_swapping_the_arms_mirrors_the_result(quarters):
    one = statistics.paired([quarter / 4 for quarter in quarters], span=1)
    other = statistics.paired([-quarter / 4 for quarter in quarters], span=1)
    assert -1 <= one.estimate.low <= one.estimate.value <= one.estimate.high <= 1
    assert one.estimate.low < one.estimate.high
    assert (one.estimate.low, one.p_value) == pytest.approx((-other.estimate.high, other.p_value))


@given(st.lists(st.sampled_from([0, 0.25, 1 / 3, 1]), min_size=1, max_size=300))
def test_wilsons_interval_is_that_of_statsmodels(shares):
    found = statistics.rate(shares)
    expected = proportion_confint(sum(shares), len(shares), method="wilson")
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-12)


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_the_exact_mcnemar_test_is_that_of_statsmodels(gained, lost):
    expected = mcnemar([[0, gained], [lost, 0]], exact=True).pvalue
    assert statistics.exact_mcnemar(gained, lost) == pytest.approx(expected, rel=1e-9)


@given(st.lists(st.floats(0, 1) | st.just(0.01), min_size=1, max_size=12))
@settings(max_examples=30)
def test_holms_correction_is_that_of_statsmodels(p_values):
    assert statistics.holm(p_values) == pytest.approx(list(multipletests(p_values, method="holm")[1]))


@pytest.mark.parametrize("tasks", [30, 500])
def test_the_paired_t_test_is_that_of_scipy(tasks):
    differences = list(np.random.default_rng(tasks).normal(0.2, 1, tasks))
    found, expected = statistics.paired(differences, span=None), stats.ttest_1samp(differences, 0)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.estimate.low, found.estimate.high) == pytest.approx(expected.confidence_interval())

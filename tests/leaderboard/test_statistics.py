"""Against worked examples from the literature, and by simulation."""

import numpy as np
import pytest
from pytest import approx
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests

from uav_leaderboard.statistics import estimate, holm, mcnemar, paired_bootstrap, wilcoxon

# Student (1908): extra hours of sleep of ten patients under two drugs.
FIRST_DRUG = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
SECOND_DRUG = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]


def apart(values):
    return [str(number) for number in range(len(values))]


@pytest.mark.parametrize(
    ("yes", "total", "low", "high"),
    [(81, 263, 0.2527, 0.3676), (15, 148, 0.0578, 0.1617), (0, 20, 0, 0.1684), (1, 29, 0.0009, 0.1776)],
)
def test_independent_tasks_give_the_clopper_pearson_intervals_of_newcombe_1998(yes, total, low, high):
    values = [1] * yes + [0] * (total - yes)
    found = estimate(values, apart(values), (0, 1))
    assert (found.low, found.high) == approx((low, high), abs=5e-5)


def test_independent_tasks_give_students_own_interval():
    found = estimate(np.subtract(SECOND_DRUG, FIRST_DRUG), apart(FIRST_DRUG))
    assert (found.value, found.low, found.high) == approx((1.58, 0.7001, 2.4599), abs=5e-5)


def test_copies_of_a_task_on_its_own_map_add_no_certainty():
    gains = np.subtract(SECOND_DRUG, FIRST_DRUG)
    found = estimate(np.repeat(gains, 20), np.repeat(apart(gains), 20))
    assert (found.low, found.high, found.n) == approx((0.7001, 2.4599, 200), abs=5e-5)


def test_uneven_clusters_and_holm_agree_with_statsmodels():
    random = np.random.default_rng(3)
    maps = random.integers(12, size=200)
    sample = random.normal(random.normal(size=12)[maps])
    fit = OLS(sample, np.ones(200)).fit(cov_type="cluster", cov_kwds={"groups": maps}, use_t=True)
    found = estimate(sample, maps.astype(str))
    assert [found.low, found.high] == approx(fit.conf_int()[0].tolist())
    p_values = (random.random(12) ** 4).tolist()
    assert holm(p_values) == approx(multipletests(p_values, method="holm")[1].tolist())


def test_one_map_gives_no_interval():
    assert estimate([1, 0, 1], ["map"] * 3, (0, 1)).low is None
    assert paired_bootstrap([1, 0], [0, 0], ["map"] * 2).low is None


def test_a_perfect_score_is_not_certain():
    found = estimate([1] * 40, apart(range(40)), (-1, 1))
    assert (found.low, found.high) == approx((2 * 0.025 ** (1 / 40) - 1, 1))


def test_intervals_cover_the_truth_when_maps_differ_and_unclustered_ones_do_not():
    random, maps = np.random.default_rng(1), np.repeat(apart(range(20)), 15)
    samples = [random.random(300) < np.repeat(random.beta(1.6, 0.4, 20), 15) for _ in range(200)]

    def coverage(clusters):
        return np.mean([(found := estimate(sample, clusters, (0, 1))).low <= 0.8 <= found.high for sample in samples])

    assert coverage(maps) >= 0.92
    assert coverage(apart(maps)) < 0.7


def test_mcnemar_on_the_airway_data_of_fagerland_2013():
    before, after = [1] * 1 + [1] * 1 + [0] * 7 + [0] * 12, [1] * 1 + [0] * 1 + [1] * 7 + [0] * 12
    test = mcnemar(before, after)
    assert (test.higher, test.lower, test.rank_biserial) == (1, 7, -0.75)
    assert test.p_value == approx(2 * 9 / 256)  # 0.070


def test_wilcoxon_on_darwins_maize():
    differences = [6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75]
    test = wilcoxon(differences, [0] * 15)
    assert test.p_value == approx(0.04126, abs=5e-6)
    assert test.rank_biserial == approx((96 - 24) / 120)


@pytest.mark.parametrize("test", [mcnemar, wilcoxon])
def test_rounding_noise_is_no_difference(test):
    found = test([0.1 + 0.2] * 30, [0.3] * 30)
    assert (found.p_value, found.higher, found.lower) == (1, 0, 0)


def test_holm_steps_down():
    assert holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])
    assert holm([]) == []


def test_the_bootstrap_matches_normal_theory_and_resamples_whole_maps():
    gains = np.random.default_rng(2).normal(1, 2, 150)
    half_width = 1.96 * gains.std() / 150**0.5
    found = paired_bootstrap(np.repeat(gains, 4), [0] * 600, np.repeat(apart(gains), 4))
    assert (found.low, found.high) == approx((gains.mean() - half_width, gains.mean() + half_width), abs=0.02)

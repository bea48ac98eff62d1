import itertools
import math
from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from common.proportions import DiagnosticFigures, GradedAnswer, Proportion
from courses.statistics.cusum import Cusum, design
from courses.statistics.gain import Gain, course_gain, trainee_gain
from courses.statistics.thresholds import Verdict, verdict


@pytest.mark.parametrize(("hits", "total"), [(0, 1), (0, 20), (1, 29), (81, 263), (20, 20)])
def test_wilson_agrees_with_statsmodels(hits, total):
    expected = proportion_confint(hits, total, method="wilson")
    assert astuple(Proportion(hits, total).estimate) == pytest.approx((hits / total, *expected))


def test_figures_of_a_small_table():
    figures = DiagnosticFigures.of(
        [GradedAnswer(True, True, True, "high")] * 4
        + [GradedAnswer(True, False, False, "high")]
        + [GradedAnswer(True, False, False, "low")] * 2
        + [GradedAnswer(False, False, True, "high")] * 5
        + [GradedAnswer(False, False, True, "low")] * 3
        + [GradedAnswer(False, True, False)]
    )
    assert vars(figures) == {
        "accuracy": (12, 16),
        "sensitivity": (4, 7),
        "specificity": (8, 9),
        "npv": (8, 11),
        "high_confidence_accuracy": (9, 10),
        "low_confidence_accuracy": (3, 5),
        "high_confidence_npv": (5, 6),
        "high_confidence_share": (10, 16),
    }
    assert DiagnosticFigures.of([]).npv.value is None


@pytest.mark.parametrize(
    ("hits", "total", "expected"),
    [
        (8, 9, Verdict.BELOW),
        (9, 10, Verdict.REACHED),
        # With no miss the lower bound is n / (n + 1.96²), which passes 0.9 at n = 35.
        (34, 34, Verdict.REACHED),
        (35, 35, Verdict.SHOWN),
        (0, 0, Verdict.UNKNOWN),
    ],
)
def test_a_threshold_of_ninety(hits, total, expected):
    assert verdict(Proportion(hits, total), 90) == expected


def readings(kept, gained, lost, never):
    pairs = [(True, True)] * kept + [(False, True)] * gained + [(True, False)] * lost
    return zip(*pairs, *[(False, False)] * never, strict=True)


def test_a_trainees_gain_worked_by_hand():
    # 22 then 32 of 50: Wilson gives 0.3116–0.5769 and 0.5014–0.7586.
    # φ = (20·16 − 12·2 − 25) / √(32·22·28·18) = 0.4550.
    down = math.sqrt(0.1386**2 - 2 * 0.4550 * 0.1386 * 0.1369 + 0.1369**2)
    up = math.sqrt(0.1186**2 - 2 * 0.4550 * 0.1186 * 0.1284 + 0.1284**2)
    expected = (0.2, 0.2 - down, 0.2 + up)
    assert trainee_gain(*readings(20, 12, 2, 16)) == pytest.approx(expected, abs=2e-4)


def test_a_trainees_interval_never_collapses_or_leaves_its_range():
    for counts in itertools.product(range(4), repeat=4):
        if any(counts):
            value, low, high = trainee_gain(*readings(*counts))
            assert -1 <= low <= value <= high <= 1
            assert high - low > 0.1


def test_the_courses_gain_worked_by_hand():
    # Changes: rows sum to 4, 2, 0, 0 and columns to 2, 2, 1, 1, so the mean is 6/16.
    # Sums of squares: total 3.75, trainees 2.75, cases 0.25, residual 0.75 on 9 degrees of freedom.
    # The cases add nothing to the noise, so the variance is (2.75 / 3) / 16, on 3.
    after = [[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
    margin = 3.1824 * math.sqrt(2.75 / 3 / 16)
    expected = (0.375, 0.375 - margin, 1.0)
    assert course_gain(np.zeros((4, 4)), after) == pytest.approx(expected, abs=1e-4)
    # Transposed, the variance is the same but comes from the cases: 3 · 11² degrees of freedom.
    margin = 1.9665 * math.sqrt(2.75 / 3 / 16)
    expected = (0.375, 0.375 - margin, 0.375 + margin)
    assert course_gain(np.zeros((4, 4)), np.transpose(after)) == pytest.approx(expected, abs=1e-4)


def test_the_course_gets_no_interval_where_none_can_be_estimated():
    assert course_gain([[False, True]], [[True, True]]) == Gain(0.5)
    assert course_gain([[True, False]] * 3, [[True, False]] * 3) == Gain(0.0)


@pytest.mark.parametrize(("trainees", "cases"), [(4, 20), (12, 30), (40, 15)])
def test_the_courses_interval_covers_the_gain_of_simulated_trainees(trainees, cases):
    rng = np.random.default_rng(0)

    def chances(trainees, cases):
        before = rng.normal(0, 0.8, (trainees, 1)) - rng.normal(-0.5, 1.3, cases)
        learnt = rng.normal(1, 0.5, (trainees, 1)) + rng.normal(0, 0.5, cases)
        return expit(np.array([before, before + learnt]))

    truth = np.diff(chances(500, 4000).mean(axis=(1, 2))).item()
    gains = [
        course_gain(*(rng.random((2, trainees, cases)) < chances(trainees, cases)))
        for _ in range(600)
    ]
    assert 0.91 <= np.mean([low <= truth <= high for _, low, high in gains]) <= 0.98


def test_cusum_scores_worked_by_hand():
    # A success adds ln(0.9 / 0.8) = 0.1178; a failure takes ln(0.2 / 0.1) = 0.6931, down to zero.
    test = Cusum(acceptable=0.1, unacceptable=0.2, limit=0.8, horizon=20)
    outcomes = [True, False, *[True] * 7, False]
    assert test.scores(outcomes)[:3] == pytest.approx([0.1178, 0, 0.1178], abs=1e-4)
    assert test.scores(outcomes)[-2:] == pytest.approx([0.8245, 0.1313], abs=1e-4)
    assert test.signal(outcomes) == 9
    assert test.signal(outcomes[:8]) is None


@pytest.mark.parametrize("error_rate", [0.2, 0.45])
def test_the_chance_of_a_signal_equals_a_count_of_every_sequence(error_rate):
    test = Cusum(acceptable=0.2, unacceptable=0.45, limit=1.3, horizon=11)
    expected = sum(
        (1 - error_rate) ** sum(outcomes) * error_rate ** (11 - sum(outcomes))
        for outcomes in itertools.product([True, False], repeat=11)
        if test.signal(outcomes)
    )
    assert test.signal_chance(error_rate) == pytest.approx(expected)


@pytest.mark.parametrize("rates", [(0.1, 0.3), (0.01, 0.99), (0.2, 0.21)])
def test_the_limit_is_the_lowest_that_keeps_false_signals_to_five_per_cent(rates):
    test = design(*rates, horizon=60)
    assert test.false_signal_rate <= 0.05 < Cusum(*rates, test.limit - 0.01, 60).false_signal_rate

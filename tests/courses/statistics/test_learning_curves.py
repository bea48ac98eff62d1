import numpy as np
import pytest
from scipy.special import expit

from courses.statistics.learning_curves import Attempt, learning_curves

COMMON = np.linspace(-3, 1, 41)


@pytest.mark.parametrize("true_slope", [1, 0.4])
def test_arms_that_learn_alike_get_one_curve_whatever_they_were_asked(true_slope):
    rng = np.random.default_rng(0)

    def chance(ability, logit):
        return expit(ability + 1 - true_slope * (logit + 1))

    attempts = []
    for person, ability in enumerate(rng.normal(0, 0.6, 600)):
        logits = rng.choice(COMMON, 30)
        logits = np.sort(logits) if person % 2 else logits
        right = rng.random(30) < chance(ability + np.arange(30) // 5 / 5, logits)
        attempts += [Attempt(person, person % 2, n + 1, logits[n], right[n]) for n in range(30)]
    truth = [chance(stretch / 5, COMMON).mean() for stretch in range(6)]
    curves = learning_curves(attempts, 30, COMMON)
    for arm in (0, 1):
        assert [point.value for point in curves[arm]] == pytest.approx(truth, abs=0.04)
    assert curves[1][-1][:3] == (26, 30, 300)


def test_no_mistakes_give_a_finite_point_and_repeats_or_one_person_give_none():
    perfect = [Attempt(person, 0, n, -1, True) for person in (1, 2) for n in (1, 2, 3)]
    repeats = [Attempt(person, 1, 1, -1, True, weight=0) for person in (3, 4)]
    curves = learning_curves([*perfect, *repeats, Attempt(5, 2, 1, -1, False)], 3, COMMON)
    assert list(curves) == [0]
    [point] = curves[0]
    assert 0.2 < point.low < point.value < point.high < 1
    assert learning_curves(repeats, 3, COMMON) == learning_curves([], 3, COMMON) == {}

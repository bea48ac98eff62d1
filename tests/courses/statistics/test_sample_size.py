import pytest
from statsmodels.stats.power import TTestIndPower

from courses.statistics.sample_size import (
    Assumptions,
    default_assumptions,
    people_needed,
    power,
    smallest_gain,
)

ASSUMED = Assumptions(accuracy=0.7, spread=0.12, correlation=0.5)


def test_with_nothing_to_adjust_for_it_is_a_t_test_with_one_more_person_in_each_arm():
    each = TTestIndPower().solve_power(effect_size=0.5, alpha=0.05, power=0.8)
    assert people_needed(0.05, 2, Assumptions(0.475, 0.1, 0, 0)) == 2 * (round(each) + 1)


@pytest.mark.parametrize("arms", [2, 4])
def test_the_number_is_the_fewest_that_reach_the_power(arms):
    needed = people_needed(0.1, arms, ASSUMED)
    assert power(0.1, needed - arms, arms, ASSUMED) < 0.8 <= power(0.1, needed, arms, ASSUMED)
    assert smallest_gain(needed, arms, ASSUMED) == pytest.approx(0.1, abs=0.004)


def test_adjusting_saves_people_and_losing_them_costs():
    plain = people_needed(0.02, 2, Assumptions(0.7, 0.1, 0, 0))
    assert people_needed(0.02, 2, Assumptions(0.7, 0.1, 0.5, 0)) == pytest.approx(
        0.75 * plain, abs=3
    )
    assert people_needed(0.02, 2, Assumptions(0.7, 0.1, 0, 0.2)) == pytest.approx(
        plain / 0.8, abs=3
    )


def test_scores_bunch_near_the_ceiling_so_fewer_people_are_needed():
    def needed(accuracy):
        return people_needed(0.1, 2, Assumptions(accuracy, 0.15, 0, 0))

    # Variances of 0.09 and 0.16 average 78% of the larger.
    assert needed(0.8) == pytest.approx(0.78 * needed(0.45), abs=3)


@pytest.mark.parametrize("people", [0, 1, 4])
def test_a_handful_can_find_nothing(people):
    assert power(0.5, people, 2, ASSUMED) == 0
    assert smallest_gain(people, 2, ASSUMED) is None


def test_defaults_follow_the_course_once_it_has_enough_scores():
    assert default_assumptions(30, [0.4, 0.8] * 4) == default_assumptions(30)
    assert default_assumptions(30, [0.4, 0.8] * 50).spread == pytest.approx(0.2, abs=0.002)
    assert default_assumptions(10).spread > default_assumptions(100).spread
    alike = default_assumptions(25, [1.0] * 10)
    assert (alike.spread, alike.correlation) == pytest.approx((0.06, 0))

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.stats import tukey_hsd

from courses.statistics.arms import Comparison, Scores, compare_arms


def people(arms, size=12, strata="ab"):
    rng = np.random.default_rng(arms)
    before = rng.uniform(0.3, 0.8, arms * size)
    return [
        Scores(at % arms, rng.choice(list(strata)), score, score / 2 + rng.normal(0.4, 0.05))
        for at, score in enumerate(before)
    ]


def test_two_arms_are_an_ordinary_analysis_of_covariance():
    scores = people(2)
    fit = smf.ols("outcome ~ arm + before + C(stratum)", pd.DataFrame(scores)).fit()
    comparison = compare_arms(scores)
    [found] = comparison.differences
    expected = (1, 0, fit.params["arm"], *fit.conf_int().loc["arm"], fit.pvalues["arm"])
    assert (found.arm, found.other, found.value, *found.interval, found.p) == pytest.approx(
        expected
    )
    everyone_in_arm_0 = fit.predict(pd.DataFrame(scores).assign(arm=0)).mean()
    assert comparison.adjusted_means[0] == pytest.approx(everyone_in_arm_0)


def test_four_unequal_arms_get_simultaneous_intervals():
    scores = [each._replace(before=0.5) for each in people(4, strata="a")[3:]]
    tukey = tukey_hsd(*([each.outcome for each in scores if each.arm == arm] for arm in range(4)))
    interval, differences = tukey.confidence_interval(), compare_arms(scores).differences
    assert len(differences) == 6
    for found in differences:
        pair = found.arm, found.other
        expected = interval.low[pair], interval.high[pair], tukey.pvalue[pair]
        assert (*found.interval, found.p) == pytest.approx(expected)


def test_someone_with_no_outcome_is_not_analysed():
    assert compare_arms([*people(2), Scores(1, "c", 0.1, None)]) == compare_arms(people(2))


def test_an_arm_of_one_is_left_out():
    lone = Scores(2, "a", 0.5, 0.9)
    assert compare_arms([*people(2), lone]) == compare_arms(people(2))
    assert compare_arms([*people(1), lone]) == compare_arms([]) == Comparison()


def test_scores_that_do_not_vary_give_no_interval_and_no_finding():
    comparison = compare_arms([each._replace(outcome=0.5 + each.arm / 4) for each in people(2)])
    [found] = comparison.differences
    assert (found.value, found.interval, found.p) == (pytest.approx(0.25), None, None)
    assert not comparison.finds_difference


@pytest.mark.parametrize("stratum", [lambda each: each.arm, lambda each: each.before])
def test_strata_that_would_hide_the_arms_are_left_out(stratum):
    comparison = compare_arms([each._replace(stratum=str(stratum(each))) for each in people(2)])
    plain = compare_arms([each._replace(stratum="") for each in people(2)])
    assert comparison.left_out_strata and not plain.left_out_strata
    assert comparison.differences[0].interval == pytest.approx(plain.differences[0].interval)


def test_a_score_before_that_only_repeats_the_arm_is_left_out():
    comparison = compare_arms([each._replace(before=each.arm / 2) for each in people(2, 2, "a")])
    assert comparison.left_out_before and comparison.differences[0].interval


def test_someone_alone_in_a_stratum_is_counted_as_adding_nothing():
    rng = np.random.default_rng(0)
    people = [Scores(at % 2, "junior", *rng.random(2)) for at in range(10)]
    without, alone = compare_arms(people), compare_arms([*people, Scores(1, "", 0.5, 1.0)])
    assert alone.differences[0].interval == pytest.approx(without.differences[0].interval)
    assert (without.unmatched, alone.unmatched) == (0, 1)

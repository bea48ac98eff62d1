import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from difficulty.prediction.correlation import Correlation, Resampling
from difficulty.prediction.readings import (
    ANONYMOUS,
    Readings,
    fleiss_kappa,
    kappa_with_others,
    noise_ceiling,
    reader_figures,
)
from retrieval.similarity.diagnoses import Diagnoses


def correlate(x, y, patients=None, seed=0):
    patients = np.arange(len(x)) if patients is None else patients
    return Resampling(patients, np.random.default_rng(seed)).correlate(x, y)


def readings_of(votes, classes=2):
    """From a (cases, readers) table of chosen classes."""
    case, reader = np.indices(votes.shape).reshape(2, -1)
    return Readings(case, reader, case * 0, np.eye(classes, dtype=int)[votes.ravel().astype(int)])


@pytest.fixture
def pairs():
    x, noise = np.random.default_rng(0).normal(size=(2, 80))
    return x, (0.4 * x + noise).round()


@pytest.fixture
def study():
    generator = np.random.default_rng(0)
    positive = generator.random(200) < 0.6
    wrong = generator.random((200, 5)) < generator.beta(0.5, 2, (200, 1)) + np.linspace(0, 0.1, 5)
    return positive.astype(int), wrong, positive[:, None] ^ wrong


def test_correlations_agree_with_scipy(pairs):
    result, reference = correlate(*pairs), stats.pearsonr(*pairs, alternative="greater")
    assert result.pearson.value == pytest.approx(reference.statistic)
    assert result.spearman.value == pytest.approx(stats.spearmanr(*pairs).statistic)
    assert result.p == pytest.approx(reference.pvalue, abs=0.01)
    interval = stats.pearsonr(*pairs).confidence_interval()
    assert (result.pearson.low, result.pearson.high) == pytest.approx(interval, abs=0.06)


def test_more_copies_of_the_same_patients_add_no_certainty(pairs):
    x, y = (values[:20] for values in pairs)
    single, copied = correlate(x, y), correlate(x.repeat(8), y.repeat(8), np.arange(20).repeat(8))
    assert copied.pearson.low == pytest.approx(single.pearson.low)
    assert copied.spearman.high == pytest.approx(single.spearman.high)
    assert copied.p == pytest.approx(single.p)


def test_what_cannot_be_computed_is_none(pairs):
    x, y = pairs
    assert correlate(x, y * 0 + 0.1) == Correlation(80)
    few = correlate(x, y, np.arange(80) % 4)
    assert (few.pearson.low, few.p) == (None, None)


def test_fleiss_kappa_agrees_with_statsmodels(study):
    *_, votes = study
    reference = inter_rater.fleiss_kappa(np.c_[votes.sum(axis=1), (~votes).sum(axis=1)])
    assert fleiss_kappa(readings_of(votes)) == pytest.approx(reference)
    assert fleiss_kappa(readings_of(votes[:, :1])) is None
    assert fleiss_kappa(readings_of(votes | True)) is None


def test_kappa_with_the_others_is_cohens_over_all_pairs(study):
    *_, votes = study
    readings = readings_of(votes)
    own = readings.where(readings.reader == 0)
    assert kappa_with_others(own, readings.votes_by_case()) == pytest.approx(
        cohen_kappa_score(votes[:, 0].repeat(4), votes[:, 1:].ravel())
    )


def test_the_ceiling_is_the_root_of_cronbachs_alpha(study):
    positive, wrong, votes = study
    cronbach = 5 / 4 * (1 - wrong.var(axis=0).sum() / wrong.sum(axis=1).var())
    assert noise_ceiling(readings_of(votes), positive) == pytest.approx(cronbach**0.5)


def test_counts_give_the_figures_of_named_readers(study):
    positive, _, votes = study
    named, case = readings_of(votes), np.arange(200)
    counts = Readings(case, case * 0 + ANONYMOUS, case * 0, named.votes_by_case())
    truth = Diagnoses.binary(positive)
    assert fleiss_kappa(counts) == fleiss_kappa(named)
    assert reader_figures(counts, truth) == reader_figures(named, truth)
    assert noise_ceiling(counts, positive) == pytest.approx(
        noise_ceiling(named, positive), abs=0.01
    )


def test_there_is_no_ceiling_when_readers_never_err_together():
    votes = np.vstack([np.eye(3, dtype=bool), np.zeros((9, 3), bool)])
    assert noise_ceiling(readings_of(votes), np.zeros(12, int)) is None


def test_reader_figures_by_hand():
    positive = Diagnoses.binary([True, True, True, False, False])
    figures = reader_figures(readings_of(np.array([[1], [1], [0], [0], [1]])), positive)
    assert figures.accuracy.value == 3 / 5
    assert (figures.sensitivity.value, figures.specificity.value) == (2 / 3, 1 / 2)
    assert figures.specificity.low == pytest.approx(0.0945, abs=1e-4)  # Wilson, 1 of 2


def test_both_kappas_agree_with_the_libraries_for_four_classes():
    generator = np.random.default_rng(0)
    votes = (generator.integers(4, size=(90, 1)) + (generator.random((90, 5)) < 0.3)) % 4
    readings = readings_of(votes, 4)
    reference = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(votes)[0])
    assert fleiss_kappa(readings) == pytest.approx(reference)
    own = readings.where(readings.reader == 0)
    assert kappa_with_others(own, readings.votes_by_case()) == pytest.approx(
        cohen_kappa_score(votes[:, 0].repeat(4), votes[:, 1:].ravel())
    )


def test_a_cancer_called_an_adenoma_is_wrong_but_not_missed():
    readings, classes = readings_of(np.array([[0], [1], [1], [0]]), 3), np.array([0, 1, 2, 2])
    assert readings.wrong(classes).tolist() == [0, 0, 1, 1]
    assert readings.confusion(classes).tolist() == [[1, 0, 0], [0, 1, 0], [1, 1, 0]]
    figures = reader_figures(readings, Diagnoses(classes, np.arange(3) > 0))
    assert (figures.accuracy.value, figures.sensitivity.value) == (1 / 2, 2 / 3)
    figures = reader_figures(readings, Diagnoses(classes, np.zeros(3, bool)))
    assert (figures.accuracy.value, figures.specificity.value) == (1 / 2, None)

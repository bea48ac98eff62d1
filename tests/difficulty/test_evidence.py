import numpy as np
import pytest

from difficulty.prediction.evidence import (
    NO_READINGS,
    FirstAnswer,
    combine,
    observations,
    rating_value,
)
from difficulty.prediction.rasch import Observations
from tests.support.simulated_answers import figures, simulate


def by_readers(case, person, wrong):
    zeros = case * 0
    return Observations(case, person, zeros, zeros + 1, wrong, zeros, np.ones(len(case)), zeros)


def working(predicted, answers):
    """`answers` are (case, person, wrong)."""
    case, person, wrong = np.array(answers, int).reshape(-1, 3).T
    seen = by_readers(case, person, wrong)
    return combine(np.array(predicted), np.zeros(len(predicted), bool), seen)


@pytest.mark.parametrize("answers", [[], [(3, 0, 1)]])
def test_a_case_without_answers_keeps_its_prediction(answers):
    result = working([0.0, 0.3, 1.0, 0.5], answers)
    assert result.difficulty[:3].tolist() == [0.0, 0.3, 1.0]
    assert np.isfinite(result.logit).all()


@pytest.mark.parametrize("predicted", [0.0, 0.02, 0.3, 1.0])
def test_a_first_answer_moves_difficulty_a_little_its_way(predicted):
    missed, solved = (working([predicted], [(0, 0, wrong)]).difficulty[0] for wrong in (1, 0))
    assert predicted - 0.15 < solved <= predicted + 0.002
    assert predicted - 0.002 <= missed < predicted + 0.15
    assert missed > solved


def test_many_answers_overrule_a_confident_prediction_and_narrow_the_doubt():
    answers = [(case, person, int(case == 0)) for person in range(40) for case in range(10)]
    result = working([0.0] + [0.1] * 10, answers)
    assert result.difficulty[0] > 0.8
    assert result.logit_sd[0] < result.logit_sd[10] / 2


def test_a_miss_by_a_strong_reader_counts_for_more():
    strong = [(case, 0, 0) for case in range(2, 30)]
    weak = [(case, 1, case % 3 > 0) for case in range(2, 30)]
    result = working([0.3] * 30, [*strong, *weak, (0, 0, 1), (1, 1, 1)])
    assert result.difficulty[0] > result.difficulty[1] + 0.05


def test_an_unrated_borderline_case_is_the_most_useful_to_rate():
    answers = [(1, person, person % 2) for person in range(10)]
    borderline, rated, obvious = rating_value(working([0.5, 0.5, 0.02], answers))
    assert borderline > rated > obvious


def test_adaptive_trainees_recover_the_true_difficulty():
    result = figures(simulate(seed=0))
    assert result["working r (logits)"] >= 0.90 > result["raw error r"]
    assert 0.88 < result["95% coverage"] < 0.99


def test_one_readers_blind_spot_among_three_classes_is_mostly_put_down_to_the_reader():
    case, person = np.indices((60, 4)).reshape(2, -1)
    classes = np.arange(60) % 3
    wrong = ((person == 0) & (classes[case] == 2)).astype(int)
    seen = by_readers(case, person, wrong)

    def gap(known_classes):
        logits = combine(np.full(60, 0.2), known_classes, seen).logit
        return logits[classes == 2].mean() - logits[classes == 1].mean()

    assert 0 < gap(classes) < 0.8 * gap(np.minimum(classes, 1))
    assert gap(classes) == pytest.approx(gap((classes + 1) % 3), abs=1e-3)


def after(answers, cases):
    classes = np.zeros(cases, int)
    seen = observations(NO_READINGS, answers, range(cases), classes)
    return combine(np.full(cases, 0.3), classes, seen)


def test_an_answer_to_a_case_that_had_been_shown_counts_for_less():
    fresh, familiar = (after([FirstAnswer(0, 0, False, weight)], 1) for weight in (1, 0.5))
    assert 0.3 < familiar.difficulty[0] < fresh.difficulty[0] - 0.03
    assert familiar.logit_sd[0] > fresh.logit_sd[0]


def test_cases_that_most_have_been_shown_do_not_look_easier():
    generator = np.random.default_rng(0)
    shown = generator.random((100, 40)) < np.repeat([0.9, 0.1], 20)
    correct = generator.random(shown.shape) < np.where(shown, 0.9, 0.6)
    answers = [
        FirstAnswer(learner, case, right, 0.5 if shown[learner, case] else 1)
        for (learner, case), right in np.ndenumerate(correct)
    ]

    def gap(answers):
        return abs(np.diff(after(answers, 40).logit.reshape(2, 20).mean(axis=1))[0])

    assert gap(answers) < 0.3
    assert gap([answer._replace(weight=1) for answer in answers]) > 0.8

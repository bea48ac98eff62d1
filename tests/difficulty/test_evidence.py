import numpy as np
import pytest

from difficulty.prediction.evidence import Observations, combine, rating_value
from tests.support.simulated_answers import figures, simulate


def working(predicted, answers):
    """`answers` are (case, person, wrong)."""
    case, person, wrong = np.array(answers, int).reshape(-1, 3).T
    seen = Observations(case, person, case * 0, case * 0 + 1, wrong, case * 0)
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
    seen = Observations(case, person, case * 0, case * 0 + 1, wrong, case * 0)

    def gap(known_classes):
        logits = combine(np.full(60, 0.2), known_classes, seen).logit
        return logits[classes == 2].mean() - logits[classes == 1].mean()

    assert 0 < gap(classes) < 0.8 * gap(np.minimum(classes, 1))
    assert gap(classes) == pytest.approx(gap((classes + 1) % 3), abs=1e-3)

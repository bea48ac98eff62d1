import numpy as np
import pytest

from quiz.learning.guessing import guessing_accuracy
from tests.quiz.learning.test_selection import bank_of

BANK = bank_of(np.zeros(100), np.arange(100) < 40)


@pytest.mark.parametrize("right", range(9))
def test_one_class_ten_times_is_worth_that_class_share_however_lucky(right):
    expected = guessing_accuracy([(1, n < right) for n in range(10)], BANK)
    assert expected.low < expected.value == 0.4 < expected.high


def test_a_habit_that_was_given_up_is_forgotten():
    habit, reading = [(1, n % 2 == 0) for n in range(30)], [(n % 2, n % 4 > 0) for n in range(12)]
    assert guessing_accuracy(habit, BANK)
    assert not guessing_accuracy(habit + reading, BANK)


@pytest.mark.parametrize("answers", [1, 3, 10, 20])
def test_a_reader_is_seldom_taken_for_a_guesser(answers):
    rng = np.random.default_rng(0)
    truth, right = rng.integers(2, size=(500, answers)), rng.random((500, answers)) < 0.75
    runs = zip(np.where(right, truth, 1 - truth).tolist(), right.tolist(), strict=True)
    alarms = [bool(guessing_accuracy(list(zip(*run, strict=True)), BANK)) for run in runs]
    assert np.mean(alarms) < 0.04

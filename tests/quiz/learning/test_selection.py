import csv

import numpy as np
import pytest

from quiz.learning.bank import Bank
from quiz.learning.learner import Offset, Skill
from quiz.learning.levels import draw_pool, level_targets, shortfall
from quiz.learning.memory import Memory
from quiz.learning.policies import POLICIES, QuizRequest
from quiz.learning.selection import choose_adaptively, draw_review
from quiz.level_names import level_at
from tests.support.real_data import real_data
from tests.support.simulated_trainees import ability_error, calibrated_bank, on_target, simulate


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def bank_of(difficulty, labels):
    difficulty = np.asarray(difficulty, float)
    ids = np.arange(len(difficulty))
    return Bank(ids, np.asarray(labels, int), difficulty, 4 * difficulty - 2, np.zeros(len(ids)))


def choose(bank, rng, skill=None, memory=None, turn=0, remaining=10):
    allowed = np.ones(len(bank), bool)
    skill, memory = skill or Skill(), memory or Memory()
    return choose_adaptively(
        bank, allowed, skill, memory, turn=turn, remaining=remaining, started=50, now=60, rng=rng
    )


def test_simulated_trainees_are_held_near_the_target(rng):
    bank, abilities = calibrated_bank(rng), rng.normal(0, 0.8, 150)
    runs = [simulate(bank, np.full(60, ability), rng) for ability in abilities]
    assert on_target(runs) >= 0.85
    # Maximum likelihood cannot beat 1 / √(30 · ¾ · ¼) at this target.
    assert ability_error(runs, abilities) < 0.42


def test_learning_is_noticed(rng):
    bank, leap = calibrated_bank(rng), np.repeat([-0.5, 1.0], 60)
    assert np.mean([simulate(bank, leap, rng).estimates[-1] for _ in range(10)]) > 0.4


def test_it_leans_to_the_weak_class_but_never_far(rng):
    bank = calibrated_bank(rng)
    chosen = [
        choose(bank, rng, Skill(offsets={0: Offset(5), 1: Offset(-5)})).position
        for _ in range(1000)
    ]
    assert bank.label[chosen].mean() == pytest.approx(0.6, abs=0.04)


def test_a_missed_case_returns_only_after_its_gap(rng):
    bank = calibrated_bank(rng)
    memory = Memory().after_answer(5, False, [], turn=0, now=0)
    soon, later = (
        [choose(bank, rng, memory=memory, turn=turn).position for _ in range(100)]
        for turn in (3, 30)
    )
    assert soon.count(5) == 0 < later.count(5) < 25


def test_a_spent_bank_goes_in_rotation(rng):
    bank, memory = bank_of(np.linspace(0.1, 0.4, 40), np.arange(40) % 2 == 1), Memory()
    asked = []
    for turn in range(120):
        asked.append(choose(bank, rng, memory=memory).position)
        memory = memory.after_answer(asked[-1], True, [], turn, now=turn / 3)
    assert len(set(asked[80:])) >= 30


def test_a_small_bank_keeps_cases_for_feedback_where_it_can(rng):
    held_back = choose(bank_of(np.linspace(0, 1, 14), [False, True] * 7), rng).held_back
    assert 9 <= len(held_back) <= 10


def test_a_scarce_class_is_not_used_up_first(rng):
    bank = bank_of(np.full(40, 0.2), np.arange(40) < 2)
    first = [choose(bank, rng, remaining=20).position for _ in range(400)]
    assert bank.label[first].mean() == pytest.approx(2 / 20, abs=0.05)


def test_targets_are_evenly_spaced_though_most_cases_are_equally_easy():
    bank = bank_of([0] * 6 + [0.4, 0.6] + [0] * 6 + [0.2, 0.8], np.arange(16) < 8)
    assert level_targets(bank) == pytest.approx([0.05, 0.15, 0.25, 0.35, 0.45])
    assert shortfall(bank, 0.45, 4) == 0
    assert shortfall(bank, 0.45, 8) == pytest.approx(-0.2)


def test_pools_match_vary_and_hide_the_class(rng):
    # All the hard cases are positive, and positives are the majority.
    positive = np.arange(120) >= 40
    bank = bank_of(np.where(positive, rng.uniform(0, 1, 120), rng.uniform(0, 0.2, 120)), positive)
    for target in level_targets(bank)[[0, 2, 4]]:
        pools = np.array([draw_pool(bank, target, 10, rng) for _ in range(200)])
        assert all(len(set(pool)) == 10 for pool in pools)
        assert bank.difficulty[pools].mean() == pytest.approx(target, abs=0.03)
        assert len(np.unique(pools)) > 40
        classes = bank.label[pools]
        assert classes.mean(axis=0) == pytest.approx(0.5, abs=0.12)
        # Counting the first nine answers must not help with the tenth.
        rarer = classes[:, :9].sum(axis=1) < 5
        assert (rarer == classes[:, 9]).mean() == pytest.approx(0.5, abs=0.12)


def test_a_review_of_one_sided_misses_is_still_balanced(rng):
    bank = calibrated_bank(rng)
    missed = np.flatnonzero(bank.label)[:3]
    pools = [draw_review(bank, missed, 20, rng) for _ in range(200)]
    assert all(set(missed) <= set(pool) for pool in pools)
    assert bank.label[np.concatenate(pools)].mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("classes", [3, 9])
def test_every_way_of_choosing_balances_many_classes(rng, classes):
    # Class 0 has half of the cases, and class 1 all the hard ones.
    labels = np.concatenate([np.zeros(180), np.arange(180) % classes])
    bank = bank_of(np.where(labels == 1, 1, 0.3) * rng.uniform(0, 1, 360), labels)
    missed = np.flatnonzero(labels == 2)[:3]
    for draw in (
        lambda: draw_pool(bank, level_targets(bank)[4], 10, rng),
        lambda: draw_review(bank, missed, 40, rng),
        lambda: [choose(bank, rng).position for _ in range(10)],
    ):
        drawn = bank.label[np.concatenate([draw() for _ in range(100)])]
        assert np.bincount(drawn) / len(drawn) == pytest.approx(1 / classes, abs=0.05)


def test_it_finds_the_weak_one_among_five_classes(rng):
    bank = calibrated_bank(rng, classes=5)
    runs = [simulate(bank, np.zeros(120), rng, offset=-1) for _ in range(15)]
    shares = np.bincount(np.concatenate([run.label[40:] for run in runs]).astype(int)) / (15 * 80)
    assert shares.argmax() == 1
    assert shares.max() < 0.28


def test_small_classes_leave_their_places_to_the_others(rng):
    bank = bank_of(np.linspace(0, 1, 14), [4, 9, 9] + [30] * 11)
    assert sorted(draw_pool(bank, 0.5, 14, rng)) == list(range(14))
    assert len(choose(bank, rng, remaining=12).held_back) >= 11
    assert shortfall(bank, 0.2, 14) == pytest.approx(0.3)


def test_a_constant_answer_scores_by_chance_at_every_level_of_the_animals(rng):
    def rows(name):
        text = real_data(f"animals/{name}").read_text()
        return {row.pop("case"): row for row in csv.DictReader(text.splitlines())}

    truth = {case: row["diagnosis"] for case, row in rows("cases.csv").items()}
    votes = rows("votes.csv")
    wrong = [1 - int(votes[c][truth[c]]) / sum(map(int, votes[c].values())) for c in truth]
    bank = bank_of(wrong, np.unique(list(truth.values()), return_inverse=True)[1])
    assert len(bank.classes) == 5
    for level in range(1, 6):
        request = QuizRequest(bank, bank, Skill(), 20, level, [])
        asked = np.concatenate([POLICIES["level"].plan(request, rng).case_ids for _ in range(40)])
        scores = np.bincount(bank.label[asked], minlength=5) / len(asked)
        assert 0.12 <= scores.min() <= scores.max() <= 0.28


def mostly_easy_bank():
    """Over half of it ties at 0, and one class has no case as hard as the other's hardest."""
    first = np.repeat(np.arange(9) / 10, [36, 10, 5, 7, 4, 6, 3, 2, 1])
    second = np.repeat(np.arange(6) / 10, [62, 5, 9, 8, 5, 2])
    return bank_of([*first, *second], [0] * len(first) + [1] * len(second))


def test_cases_lie_near_their_level_and_not_only_on_average(rng):
    bank = mostly_easy_bank()
    cases = zip(bank.difficulty, bank.label, strict=True)
    named = np.array([level_at(difficulty, label, bank).number for difficulty, label in cases])
    for level, target in enumerate(level_targets(bank), 1):
        pools = np.array([draw_pool(bank, target, 10, rng) for _ in range(60)])
        assert bank.difficulty[pools].mean() == pytest.approx(target, abs=0.01)
        assert bank.label[pools].mean() == pytest.approx(0.5, abs=0.06)
        assert np.mean(abs(named[pools] - level) <= 1) > 0.8
    assert bank.difficulty[pools].min() > 0
    assert len(np.unique(pools)) > 35


def test_a_case_is_named_by_the_level_that_asks_its_class():
    bank = bank_of([*np.linspace(0, 0.1, 40), *np.linspace(0, 1, 40)], np.arange(80) >= 40)
    assert [level_at(0.1, label, bank).number for label in (0, 1)] == [5, 1]


@pytest.mark.parametrize("seed", range(5))
def test_feedback_leaves_the_hard_cases_for_a_trainee_who_is_always_right(seed):
    bank, rng = mostly_easy_bank(), np.random.default_rng(seed)
    # At ability 20 the chance of a miss still tells how hard each case was.
    run = simulate(bank, np.full(40, 20), rng, length=40, examples=7)
    hardness = 1 - run.chances
    assert np.median(hardness[30:]) > np.median(hardness[:10])

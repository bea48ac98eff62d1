import numpy as np
import pytest

from quiz.learning.orders import draw_easy_to_hard, draw_random
from tests.quiz.learning.test_selection import bank_of

# Class 1 is the smaller, and all of it is harder than class 0.
BANK = bank_of([*np.linspace(0, 0.3, 90), *np.linspace(0.5, 1, 50)], np.arange(140) >= 90)
NONE = np.zeros(len(BANK), bool)
both_orders = pytest.mark.parametrize(
    "draw",
    [draw_random, lambda bank, recent, n, rng: draw_easy_to_hard(bank, recent, n, (0, 1), rng)],
    ids=["random", "easy_to_hard"],
)


@both_orders
def test_neither_position_nor_counting_gives_the_class(draw):
    rng = np.random.default_rng(0)
    pools = np.array([draw(BANK, NONE, 10, rng) for _ in range(400)])
    assert all(len(set(pool)) == 10 for pool in pools)
    assert len(np.unique(pools)) > 130
    classes = BANK.label[pools]
    assert classes.mean(axis=0) == pytest.approx(0.5, abs=0.08)
    assert ((classes[:, :9].sum(axis=1) < 5) == classes[:, 9]).mean() == pytest.approx(
        0.5, abs=0.08
    )


@both_orders
def test_cases_answered_lately_wait_until_they_are_needed(draw):
    rng, recent = np.random.default_rng(0), np.arange(len(BANK)) % 2 == 0
    assert not recent[draw(BANK, recent, 20, rng)].any()
    assert sorted(draw(BANK, recent, len(BANK), rng)) == list(range(len(BANK)))


@pytest.mark.parametrize("span", [(0, 1), (0, 0.25), (0.75, 1)])
def test_each_class_rises_through_the_span(span):
    pool = draw_easy_to_hard(BANK, NONE, 20, span, np.random.default_rng(0))
    for label, first, size in ((0, 0, 90), (1, 90, 50)):
        shares = (pool[BANK.label[pool] == label] - first) / size
        assert list(shares) == sorted(shares)
        assert shares[[0, -1]] == pytest.approx(span, abs=0.2)

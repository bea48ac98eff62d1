"""Noticing answers that follow a habit and not the picture.

The ability estimate starts from a typical newcomer and moves slowly. After ten answers of one class
it would still promise more than that habit can score.
"""

import math
from collections import Counter
from collections.abc import Sequence

from scipy.special import betaln, gammaln

from common.proportions import Estimate, wilson_interval
from quiz.learning.bank import Bank

WINDOW = 20
_PRIOR_ODDS = 1 / 9
# A reader's accuracy is Beta(3, 1), around the three in four that quizzes aim at. A guesser's
# shares of the classes have Jeffreys' prior.
_READER, _JEFFREYS = (3, 1), 0.5


def guessing_accuracy(answers: Sequence[tuple[int, bool]], bank: Bank) -> Estimate | None:
    """Return what the latest answers would score as a habit, if that explains them best.

    `answers` holds each one's chosen class and whether it was right, oldest first.
    """
    answers = answers[-WINDOW:]
    chosen, total = Counter(choice for choice, _ in answers), len(answers)
    classes = len({*bank.classes, *chosen})
    if not total or not len(bank) or classes < 2:
        return None
    right = sum(correct for _, correct in answers)
    wrong = total - right
    reading = betaln(_READER[0] + right, _READER[1] + wrong) - betaln(*_READER)
    reading -= wrong * math.log(classes - 1)
    guessing = gammaln(classes * _JEFFREYS) - gammaln(classes * _JEFFREYS + total)
    guessing += sum(gammaln(_JEFFREYS + n) - gammaln(_JEFFREYS) for n in chosen.values())
    if guessing + math.log(_PRIOR_ODDS) <= reading:
        return None
    hits = float(bank.class_sizes(list(chosen)) @ list(chosen.values())) / len(bank)
    return Estimate(hits / total, *wilson_interval(round(hits), total))

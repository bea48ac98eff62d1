"""The summary of a finished practice quiz."""

from collections import Counter
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from cases.models import Label
from common.confusion import Confusion
from quiz.banks import bank_of
from quiz.figures import Classes
from quiz.learning.scale import Level
from quiz.level_names import level_of
from quiz.models import Answer, Confidence, Quiz
from quiz.models.answers import Call
from quiz.taking.offers import missed_count
from quiz.visibility import feedback_is_withheld, is_outside_trial, without_reserved


class ConfusedPair(NamedTuple):
    truth: Label
    chosen: Label
    times: int


@dataclass(frozen=True)
class Summary:
    answers: list[Answer]  # in order
    left_out: int  # answers to cases since erased or reserved
    correct: int
    confident: int
    confident_correct: int
    median_seconds: float | None
    level: Level | None
    missed: int  # in the whole collection
    withheld: bool
    outside_trial: bool
    confusion: Confusion
    confused: list[ConfusedPair]  # commonest first


def summarise(quiz: Quiz) -> Summary:
    """Summarise a quiz. Cases since erased or reserved are left out, also from the counts."""
    answers = list(
        without_reserved(Answer.objects.filter(item__quiz=quiz))
        .select_related("choice", "item__case__label")
        .defer("item__case__features")
        .order_by("item__position")
    )
    correct = [answer for answer in answers if answer.correct]
    confident = [answer for answer in answers if answer.confidence == Confidence.HIGH]
    bank = bank_of(quiz)
    calls = [Call(answer.item.case.label_id, answer.choice_id) for answer in answers]
    misses = Counter((each.item.case.label, each.choice) for each in answers if not each.correct)
    return Summary(
        answers,
        left_out=quiz.answered - len(answers),
        correct=len(correct),
        confident=len(confident),
        confident_correct=len(set(confident) & set(correct)),
        median_seconds=median(answer.seconds for answer in answers) if answers else None,
        level=level_of(quiz.ability, bank),
        missed=missed_count(quiz.ability, bank),
        withheld=bool(answers) and feedback_is_withheld(answers[0]),
        outside_trial=is_outside_trial(quiz),
        confusion=Classes(quiz.collection).confusion(calls),
        confused=[ConfusedPair(*pair, times) for pair, times in misses.most_common()],
    )

"""A trainee's past quizzes and exams."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F, Q, QuerySet

from accounts.models import User
from common.proportions import Proportion
from quiz.models import Answer, Quiz
from quiz.models.answers import CORRECT
from quiz.visibility import own_quizzes, withheld_among, without_reserved


class PastQuiz(NamedTuple):
    quiz: Quiz
    score: Proportion | None  # never of an exam, whose course says when that comes out
    withheld: bool  # its cases are closed while another quiz is asking one


def listed_quizzes(trainee: User) -> QuerySet[Quiz]:
    """Return the trainee's quizzes, newest first, less those ended without an answer."""
    return (
        own_quizzes(trainee)
        .filter(Q(answered__gt=0) | Q(finished_at=None))
        .annotate(exam_name=F("paper__sitting__exam__name"))
        .defer("choices", "plan", "revealed")
        .order_by("-started_at", "-pk")
    )


def with_scores(quizzes: Sequence[Quiz]) -> list[PastQuiz]:
    """Score each practice quiz as its summary does."""
    answers = without_reserved(Answer.objects.in_practice().filter(item__quiz__in=quizzes))
    counts = Counter(answers.values_list("item__quiz", CORRECT))
    withheld = set(withheld_among(answers).values_list("item__quiz", flat=True))

    def score(quiz: Quiz) -> Proportion | None:
        right, wrong = counts[quiz.pk, True], counts[quiz.pk, False]
        return Proportion(right, right + wrong) if right + wrong else None

    return [PastQuiz(quiz, score(quiz), quiz.pk in withheld) for quiz in quizzes]

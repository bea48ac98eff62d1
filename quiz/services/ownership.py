"""A quiz and its items exist only for their trainee, while the collection is open to them."""

from uuid import UUID

from django.db.models import F
from django.http import Http404
from django.shortcuts import get_object_or_404

from accounts.models import User
from cases.models import Collection
from quiz.models import Item, Quiz
from quiz.models.quizzes import QuizQuerySet

# The Ability row is read in the same statement as the quiz, as services/turns.py requires.
_QUIZ_FACTS = {"restricted": F("collection__restricted")}
_ITEM_FACTS = {
    "restricted": F("quiz__collection__restricted"),
    "reserved": F("case__patient__reserved"),
}
_QUIZZES = Quiz.objects.select_related("ability").annotate(**_QUIZ_FACTS)
_ITEMS = (
    Item.objects.select_related("quiz__ability", "case", "answer")
    .defer("case__features")
    .annotate(**_ITEM_FACTS)
)


def own_quizzes(user: User) -> QuizQuerySet:
    quizzes = Quiz.objects.filter(trainee=user, collection__in=Collection.objects.open_to(user))
    return quizzes.select_related("collection")


def own_quiz(user: User, quiz_id: int) -> Quiz:
    quiz = get_object_or_404(_QUIZZES, pk=quiz_id)
    _check(user, quiz, quiz.restricted)
    return quiz


def own_item(user: User, item_id: UUID) -> Item:
    item = get_object_or_404(_ITEMS, pk=item_id)
    _check(user, item.quiz, item.restricted)
    return item


def _check(user: User, quiz: Quiz, restricted: bool) -> None:
    if quiz.trainee_id != user.pk:
        raise Http404
    if restricted and not Collection.objects.open_to(user).filter(pk=quiz.collection_id).exists():
        raise Http404

"""A quiz and its items exist only for their trainee, while the collection is open to them."""

from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import F
from django.http import Http404
from django.shortcuts import get_object_or_404

from accounts.models import User
from cases.models import Case, Collection
from quiz.models import Answer, Item, Mode, Quiz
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

# Built once: for every answer, composing a query costs more than running it.
_PENDING = Item.objects.pending().values_list("quiz", "case")

SET_ASIDE = "This case has been set aside for exams."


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


def is_blinded(user: User, collection: Collection) -> bool:
    """Whether the user has a quiz or exam open here, or in a collection with the same files."""
    quizzed = set(Quiz.objects.open().filter(trainee=user).values_list("collection", flat=True))
    if not quizzed or collection.pk in quizzed:
        return bool(quizzed)
    files = collection.cases.exclude(checksum="").values("checksum")
    return Case.objects.filter(collection__in=quizzed, checksum__in=files).exists()


def pending_cases(ability_id: int) -> dict[int, int]:
    """The case now being asked in each of a trainee's unfinished quizzes, by quiz id."""
    return dict(_PENDING.filter(quiz__ability=ability_id))


def feedback_is_withheld(answer: Answer) -> bool:
    """Whether its pictures could be matched against a question in another quiz.

    Feedback avoids the cases being asked when it is given, but not those drawn later. All of it
    closes whatever those are: closing only the picture that matches would point to it.
    """
    quiz = answer.item.quiz
    # An exam's cases are never in practice.
    others = Item.objects.pending().exclude(quiz=quiz).exclude(quiz__mode=Mode.EXAM)
    return others.filter(quiz__ability=quiz.ability_id, drawn_at__gte=answer.answered_at).exists()


def why_closed(item: Item) -> str:
    """Why the item's feedback cannot be shown now, or nothing if it can."""
    if not hasattr(item, "answer"):
        return "This case has not been answered."
    if item.quiz.is_exam:
        return "An exam gives no feedback until it has closed."
    if item.reserved:
        return SET_ASIDE
    if feedback_is_withheld(item.answer):
        return "Earlier feedback is closed while another quiz is asking you a case."
    return ""


def item_case(item: Item) -> Case:
    """The item's own case: while it is being asked, and afterwards as part of its feedback."""
    # An exam's page may still be playing the clip that has just been answered.
    being_asked = item.quiz.is_exam or not (hasattr(item, "answer") or item.reserved)
    if not (item.quiz.is_open and being_asked):
        require_feedback(item)
    return item.case


def example_case(item: Item, number: int) -> Case:
    require_feedback(item)
    ids = [case_id for case_id, _ in item.answer.examples[number : number + 1]]
    if case := Case.objects.for_practice().filter(pk__in=ids).first():
        return case
    raise Http404


def require_feedback(item: Item) -> None:
    if reason := why_closed(item):
        raise PermissionDenied(reason)

"""What must stay hidden from a trainee who has a question still to answer."""

from accounts.models import User
from cases.models import Case, Collection
from quiz.models import Answer, Item, Mode, Quiz

# Built once: for every answer, composing a query costs more than running it.
_PENDING = Item.objects.pending().values_list("quiz", "case")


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

"""What trainees' answers say about the cases."""

from accounts.models import Role
from cases.models import Collection
from difficulty.core.evidence import FirstAnswer
from quiz.models import Answer


def first_answers(collection: Collection) -> list[FirstAnswer]:
    """Each trainee's first practice answer to each case, in time order.

    Staff are left out: they may have written the diagnoses.
    """
    rows = (
        Answer.objects.in_practice()
        .filter(item__quiz__collection=collection, item__quiz__trainee__role=Role.TRAINEE)
        .order_by("pk")
        .values_list("item__quiz__trainee", "item__case", "choice", "item__case__label")
    )
    first: dict[tuple[int, int], FirstAnswer] = {}
    for learner, case, choice, label in rows:
        first.setdefault((learner, case), FirstAnswer(learner, case, choice == label))
    return list(first.values())

"""One trainee's run through an exam. It is served like any quiz, but gives nothing back."""

import random
from collections.abc import Iterable
from datetime import datetime

from cases.models import Case, Collection, User
from jobs.core.refusal import Refusal
from quiz.models import Ability, Item, Mode, Quiz
from quiz.services.choices import offered_choices
from quiz.services.turns import retried, turn


def start_exam_quiz(
    trainee: User,
    collection: Collection,
    cases: Iterable[Case],
    *,
    ask_subtype: bool = False,
    closes_at: datetime | None = None,
    feedback_at: datetime | None = None,
) -> Quiz:
    """The cases in an order of the trainee's own. Update the two times later to move them."""
    plan = list({case.pk for case in cases})
    if not plan:
        raise Refusal("This exam has no cases left to ask. Tell your instructor.")
    random.SystemRandom().shuffle(plan)
    quiz = Quiz(
        trainee=trainee,
        collection=collection,
        mode=Mode.EXAM,
        length=len(plan),
        choices=offered_choices(collection, ask_subtype),
        plan=plan,
        closes_at=closes_at,
        feedback_at=feedback_at,
    )
    _open(quiz)
    return quiz


@retried
def _open(quiz: Quiz) -> None:
    quiz.ability, _ = Ability.objects.get_or_create(
        trainee=quiz.trainee, collection=quiz.collection
    )
    with turn(quiz.ability):
        # Drawn in practice before its patient was reserved, it would reveal an exam answer.
        in_practice = Item.objects.pending().exclude(quiz__mode=Mode.EXAM)
        in_practice.filter(quiz__ability=quiz.ability, case__in=quiz.plan).delete()
        quiz.save()

"""One trainee's run through an exam. It is served like any quiz, but gives nothing back."""

import random
from collections.abc import Iterable
from datetime import datetime

from accounts.models import User
from cases.models import Case, Collection
from common.errors import Refusal
from quiz.models import Ability, Mode, Quiz
from quiz.services.choices import offered_choices


def start_exam_quiz(
    trainee: User,
    collection: Collection,
    cases: Iterable[Case],
    *,
    ask_subtype: bool = False,
    closes_at: datetime | None = None,
) -> Quiz:
    """The cases in an order of the trainee's own."""
    plan = list({case.pk for case in cases})
    if not plan:
        raise Refusal("This exam has no cases left to ask. Tell your instructor.")
    random.SystemRandom().shuffle(plan)
    return Quiz.objects.create(
        trainee=trainee,
        collection=collection,
        ability=Ability.objects.get_or_create(trainee=trainee, collection=collection)[0],
        mode=Mode.EXAM,
        length=len(plan),
        choices=offered_choices(collection, ask_subtype),
        plan=plan,
        closes_at=closes_at,
    )

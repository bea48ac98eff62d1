"""The cases that a trainee has still to get right."""

from django.db.models import F, Max, QuerySet
from django.db.models.lookups import Exact

from accounts.models import User
from cases.models import Case, Collection
from quiz.models import Answer, Confidence


def missed_answers(trainee: User, collection: Collection) -> QuerySet[Answer]:
    """The latest answer to each practice case, where it is wrong. Confident misses come first."""
    answers = Answer.objects.in_practice().filter(
        item__quiz__trainee=trainee, item__quiz__collection=collection
    )
    latest = answers.values("item__case").annotate(latest=Max("pk")).values("latest")
    return (
        Answer.objects.graded()
        .filter(pk__in=latest, item__case__in=Case.objects.for_practice())
        .exclude(choice=F("item__case__label"))
        .order_by(Exact(F("confidence"), Confidence.HIGH.value).desc(), "pk")
    )

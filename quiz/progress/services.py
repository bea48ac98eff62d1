"""A trainee's progress in one collection. It rests on practice alone, never on an exam."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import F, Max, QuerySet
from django.db.models.lookups import Exact

from accounts.models import User
from cases.models import Collection
from common.confusion import Confusion
from common.proportions import DiagnosticFigures, Estimate
from quiz.banks import current_bank
from quiz.figures import Classes
from quiz.learning.bank import Bank
from quiz.learning.guessing import guessing_accuracy
from quiz.learning.learner import accuracy_range
from quiz.learning.scale import Level
from quiz.level_names import level_of
from quiz.models import Ability, Answer, Confidence
from quiz.models.answers import CORRECT, CORRECT_AS_ASKED, Call
from quiz.visibility import trainee_cases, without_reserved
from ratings.votes import physician_votes

RECENT_ANSWERS = 50
_CURVE_POINTS = 200


class CurvePoint(NamedTuple):
    answers: int
    ability: float
    ability_sd: float
    expected_accuracy: Estimate | None  # over all the practice cases


class PhysicianComparison(NamedTuple):
    """Figures on the cases that the trainee has answered and physicians have rated."""

    cases: int
    trainee: DiagnosticFigures
    physicians: DiagnosticFigures


@dataclass(frozen=True)
class Progress:
    answers: int
    level: Level | None
    curve: list[CurvePoint]
    figures: DiagnosticFigures  # without fresh repeats, which test memory
    recent: DiagnosticFigures
    comparison: PhysicianComparison | None
    classes: Classes
    confusion: Confusion


def practised_collections(trainee: User) -> QuerySet[Collection]:
    """Return the collections that the trainee has practised, most recent first."""
    practised = Collection.objects.filter(abilities__trainee=trainee, abilities__answers__gt=0)
    return practised.order_by("-abilities__answered_at")


def progress(trainee: User, collection: Collection) -> Progress:
    answers = (
        Answer.objects.in_practice()
        .filter(item__quiz__trainee=trainee, item__quiz__collection=collection)
        .order_by("pk")
    )
    counted = without_reserved(answers.filter(weight__gt=0))
    calls = [(case, call) for _, case, call in counted.calls()]
    classes = Classes(collection)
    bank = current_bank(collection.pk)
    # Graded as when they were given, so that the curve does not move with an exam's diagnoses.
    estimates = list(answers.values_list("ability", "ability_sd", "choice", CORRECT_AS_ASKED))
    ability = Ability.objects.filter(trainee=trainee, collection=collection).defer("memory").first()
    return Progress(
        answers=len(estimates),
        curve=_curve(estimates, bank),
        level=level_of(ability, bank) if ability else None,
        figures=classes.figures([call for _, call in calls]),
        recent=classes.figures([call for _, call in calls[-RECENT_ANSWERS:]]),
        comparison=_compare(calls, classes),
        classes=classes,
        confusion=classes.confusion(call for _, call in calls),
    )


def _curve(estimates: list[tuple], bank: Bank) -> list[CurvePoint]:
    stride = len(estimates) // _CURVE_POINTS + 1
    said = [(choice, correct) for _, _, choice, correct in estimates]

    def expected(number: int, mean: float, sd: float) -> Estimate | None:
        if not len(bank):
            return None
        return guessing_accuracy(said[:number], bank) or accuracy_range(mean, sd, bank.logit)

    return [
        CurvePoint(number, mean, sd, expected(number, mean, sd))
        for number, (mean, sd, *_) in enumerate(estimates, 1)
        if (len(estimates) - number) % stride == 0
    ]


def _compare(calls: list[tuple[int, Call]], classes: Classes) -> PhysicianComparison | None:
    truth = {case: call.truth for case, call in calls}
    # As ids: with stale statistics, PostgreSQL has taken minutes over a subquery of the answers.
    if not (votes := physician_votes(list(truth))):
        return None
    pooled = Counter[Call]()
    for each in votes:
        pooled.update({Call(truth[each.case_id], label): n for label, n in each.by_label.items()})
    rated = {each.case_id for each in votes}
    own = classes.figures([call for case, call in calls if case in rated])
    return PhysicianComparison(len(rated), own, classes.figures(pooled))


def missed_answers(trainee: User, collection: Collection) -> QuerySet[Answer]:
    """Return each practice case's latest answer where it is wrong, confident misses first."""
    answers = Answer.objects.in_practice().filter(
        item__quiz__trainee=trainee, item__quiz__collection=collection
    )
    latest = answers.values("item__case").annotate(latest=Max("pk")).values("latest")
    return (
        Answer.objects.filter(pk__in=latest, item__case__in=trainee_cases())
        .exclude(CORRECT)
        .order_by(Exact(F("confidence"), Confidence.HIGH.value).desc(), "pk")
    )

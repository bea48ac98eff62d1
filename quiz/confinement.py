"""Keeping a trial's participants to its practice, on its frozen bank.

Each change raises the Ability's version first, so a request that read it earlier starts again.
What is closed to them meanwhile is in visibility.py. Call all of these in a transaction.
"""

from functools import partial

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from cases.rebuilds import request_recalibration
from quiz.models import Ability, FrozenBank
from quiz.models.quizzes import PRACTICE_MODES, Quiz
from quiz.visibility import confined_among, is_confined


def confine(trainee: User, bank: FrozenBank) -> bool:
    """End the trainee's open practice, and allow no other. Return False if another trial has."""
    if is_confined(trainee, bank.collection):
        return False
    ability, _ = Ability.objects.get_or_create(trainee=trainee, collection=bank.collection)
    free = Ability.objects.filter(pk=ability.pk, frozen_bank=None)
    if not free.update(frozen_bank=bank, version=F("version") + 1):
        return False
    practised = list(Collection.objects.filter(abilities__trainee=trainee))
    _end_practice(trainee.abilities.filter(collection__in=confined_among(trainee, practised)))
    return True


def end_practice(bank: FrozenBank) -> None:
    """End the open quizzes of all who are confined to the bank."""
    _end_practice(bank.abilities.all())


def release(bank: FrozenBank, trainee: User) -> None:
    _release(bank.abilities.filter(trainee=trainee))


def release_all(bank: FrozenBank) -> None:
    """Release everyone, and let the bank's quizzes tell their modes."""
    _release(bank.abilities.all())
    bank.quizzes.update(frozen_bank=None)


def _release(abilities: QuerySet[Ability]) -> None:
    _end_practice(abilities)
    abilities.update(frozen_bank=None)


def _end_practice(abilities: QuerySet[Ability]) -> None:
    abilities.update(version=F("version") + 1)
    quizzes = Quiz.objects.open().filter(ability__in=abilities, mode__in=PRACTICE_MODES)
    answered = list(
        Collection.objects.filter(pk__in=quizzes.exclude(answered=0).values("collection"))
    )
    quizzes.update(finished_at=timezone.now(), plan=[])
    for collection in answered:
        # Afterwards, or this could hold the job while it waits for a trainee who wants it too.
        transaction.on_commit(partial(request_recalibration, collection))

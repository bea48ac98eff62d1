"""What a person may see of a case: in a quiz, in its feedback, in the atlas and in a lesson.

A quiz and its items exist only for their trainee, while the collection is open to them. When an
exam's answers come out is up to its course: see courses/exams/release.py.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from accounts.models import User
from cases.models import Case, Collection, Media, Shown
from cases.models.cases import CaseQuerySet
from cases.models.media import MediaQuerySet
from common.errors import Conflict
from common.prepared import prepared
from quiz.models import Ability, Answer, Item, Lesson, Mode, Quiz
from quiz.models.answers import AnswerQuerySet
from quiz.models.quizzes import QuizQuerySet

SET_ASIDE = "This case has been set aside for exams."
IN_TRIAL = (
    "You are taking part in a trial on these cases. So that it stays fair, all but its own "
    "assignment is closed to you until it ends or you withdraw."
)


def trainee_cases() -> CaseQuerySet:
    """Return the cases that a trainee may be shown outside an exam."""
    return Case.objects.for_practice()


@prepared
def practice_cases(case_ids: Iterable[int]) -> QuerySet[Case]:
    """Return those of the cases that are `trainee_cases`."""
    return trainee_cases().filter(pk__in=case_ids).defer("features")


def askable_cases(quiz: Quiz) -> CaseQuerySet:
    return Case.objects.servable() if quiz.is_exam else trainee_cases()


def without_reserved(answers: AnswerQuerySet) -> AnswerQuerySet:
    """Leave out cases set aside for exams. Even a count that moved with one would hint at it."""
    return answers.filter(item__case__patient__reserved=False)


def own_quizzes(user: User) -> QuizQuerySet:
    quizzes = Quiz.objects.filter(trainee=user, collection__in=Collection.objects.open_to(user))
    return quizzes.select_related("collection")


def own_quiz(user: User, quiz_id: int) -> Quiz:
    for quiz in _quizzes(quiz_id):
        _require_access(user, quiz, quiz.restricted)
        return quiz
    raise Http404("No Quiz matches the given query.")


def own_item(user: User, item_id: UUID) -> Item:
    for item in _items(item_id):
        _require_access(user, item.quiz, item.restricted)
        item.quiz.bank_version = item.bank_version
        return item
    raise Http404("No Item matches the given query.")


# The Ability row is read in the same statement as the quiz, as locking.py requires.
@prepared
def _quizzes(quiz_id: int) -> QuerySet[Quiz]:
    facts = {name: F(f"collection__{name}") for name in ("restricted", "bank_version")}
    return Quiz.objects.filter(pk=quiz_id).select_related("ability").annotate(**facts)


@prepared
def _items(item_id: UUID) -> QuerySet[Item]:
    facts = {name: F(f"quiz__collection__{name}") for name in ("restricted", "bank_version")}
    facts["reserved"] = F("case__patient__reserved")
    return (
        Item.objects.filter(pk=item_id)
        .select_related("quiz__ability", "case__label", "case__subtype", "answer")
        .defer("case__features")
        .annotate(**facts)
    )


def _require_access(user: User, quiz: Quiz, restricted: bool) -> None:
    if quiz.trainee_id != user.pk:
        raise Http404
    if restricted and not _if_open(quiz.collection_id, user.pk, role=user.role):
        raise Http404


@prepared
def _if_open(collection_id: int, user_id: int, *, role: str) -> QuerySet[Any]:
    return Collection.objects.open_to_role(role, user_id).filter(pk=collection_id).values("pk")


def is_blinded(user: User, collection: Collection) -> bool:
    """Return whether the user has a quiz or exam open here, or on the same files elsewhere."""
    return collection.pk in blinded_among(user, [collection])


def blinded_among(user: User, collections: Sequence[Collection]) -> set[int]:
    """Return the ids of those collections in which the user `is_blinded`."""
    return _with_twins(Quiz.objects.open().filter(trainee=user), collections)


def is_confined(user: User, collection: Collection) -> bool:
    """Return whether the user is in a running trial here, or on the same files elsewhere."""
    return collection.pk in confined_among(user, [collection])


def confined_among(user: User, collections: Sequence[Collection]) -> set[int]:
    """Return the ids of those collections in which the user `is_confined`."""
    return _with_twins(user.abilities.filter(frozen_bank__isnull=False), collections)


def _with_twins(
    rows: QuerySet[Quiz] | QuerySet[Ability], collections: Sequence[Collection]
) -> set[int]:
    """Return the ids of those collections that have one of the rows, or share a file with one."""
    own = set(rows.values_list("collection", flat=True))
    asked = {collection.pk for collection in collections}
    files = Media.objects.filter(collection__in=own).values("checksum")
    twins = Media.objects.filter(collection__in=asked - own, checksum__in=files).order_by()
    return asked & own | set(twins.values_list("collection", flat=True).distinct())


def is_outside_trial(quiz: Quiz) -> bool:
    """Return whether this is other practice of a trainee who is now in a trial."""
    return quiz.is_practice and quiz.ability.frozen_bank_id not in (None, quiz.frozen_bank_id)


def outside_trial_among(answers: AnswerQuerySet) -> AnswerQuerySet:
    """Filter practice answers to those whose quiz `is_outside_trial`."""
    trial = "item__quiz__ability__frozen_bank"
    other = Q(item__quiz__frozen_bank=None) | ~Q(item__quiz__frozen_bank=F(trial))
    return answers.filter(other, **{f"{trial}__isnull": False})


def cover_files() -> MediaQuerySet:
    """Return the files whose posters may stand for a collection, with nothing said of them.

    Their order is that of their random keys. So it tells nothing of a diagnosis, and it does not
    change with what is being asked, which would point to that case.
    """
    files = Media.objects.asked().filter(case__in=trainee_cases(), pending_mask__isnull=True)
    return files.order_by("key")


def pending_cases(ability_id: int) -> dict[int, int]:
    """Return the case now being asked in each of a trainee's unfinished quizzes, by quiz id."""
    return {quiz: case for quiz, case, _, _ in _pending(ability_id)}


@prepared
def _pending(ability_id: int) -> QuerySet[Item, tuple[int, int, str, datetime]]:
    items = Item.objects.pending().filter(quiz__ability=ability_id)
    return items.values_list("quiz", "case", "quiz__mode", "drawn_at")


def feedback_is_withheld(answer: Answer) -> bool:
    """Return whether the feedback's pictures could be matched to another quiz's question.

    Feedback avoids the cases being asked when it is given, but not those drawn later. All of it
    closes whatever those are: closing only the picture that matches would point to it.
    """
    quiz = answer.item.quiz
    # An exam's cases are never in practice.
    return any(
        other != quiz.pk and mode != Mode.EXAM and drawn_at >= answer.answered_at
        for other, _, mode, drawn_at in _pending(quiz.ability_id)
    )


def withheld_among(answers: AnswerQuerySet) -> AnswerQuerySet:
    """Filter to the answers whose `feedback_is_withheld`."""
    others = Item.objects.pending().exclude(quiz=OuterRef("item__quiz"))
    asking = others.exclude(quiz__mode=Mode.EXAM).filter(
        quiz__ability=OuterRef("item__quiz__ability"), drawn_at__gte=OuterRef("answered_at")
    )
    return answers.filter(Exists(asking))


def why_closed(item: Item) -> str:
    """Return why the item's feedback cannot be shown now, or "" if it can."""
    if not hasattr(item, "answer"):
        return "This case has not been answered."
    if not item.quiz.is_practice:
        return "An exam gives no feedback until it has closed."
    if item.reserved:
        return SET_ASIDE
    if is_outside_trial(item.quiz):
        return IN_TRIAL
    if feedback_is_withheld(item.answer):
        return "Earlier feedback is closed while another quiz is asking you a case."
    return ""


def case_files(case: Case) -> list[Media]:
    """Return what is shown beside a case's diagnosis. Without a published question, nothing."""
    files = case.published_media
    return files if files and files[0].is_question else []


def question_files(case: Case) -> list[Media]:
    """Return what is shown before the answer: the first of `case_files`, in the same order."""
    return [media for media in case_files(case) if media.shown in (Shown.QUESTION, Shown.CONTEXT)]


def item_files(item: Item) -> list[Media]:
    """Return the files of an item that is being asked, or whose feedback may be shown."""
    # An exam's page may still be playing the clip that has just been answered.
    being_asked = item.quiz.is_exam or not (hasattr(item, "answer") or item.reserved)
    if item.quiz.is_open and being_asked:
        return question_files(item.case)
    require_feedback(item)
    return case_files(item.case)


def example_files(item: Item, number: int) -> list[Media]:
    """Return an example's questions. Its other files may also be those of a case still to come."""
    require_feedback(item)
    ids = [case_id for case_id, _ in item.answer.examples[number : number + 1]]
    for case in practice_cases(ids):
        return case.questions
    raise Http404


def require_answerable(item: Item) -> None:
    if item.reserved and not item.quiz.is_exam:
        raise Conflict(SET_ASIDE)
    if is_outside_trial(item.quiz):  # the same answer again would fetch its feedback
        raise Conflict(IN_TRIAL)


def require_feedback(item: Item) -> None:
    if reason := why_closed(item):
        raise PermissionDenied(reason)


@dataclass(frozen=True)
class Atlas:
    """One collection, as one user may see it."""

    collection: Collection
    managing: bool
    closed: bool
    in_trial: bool = False  # which is then why it is closed

    @property
    def cases(self) -> CaseQuerySet:
        if self.closed:
            return Case.objects.none()
        cases = Case.objects.servable() if self.managing else trainee_cases()
        return cases.filter(collection=self.collection)

    def name_of(self, case: Case) -> str:
        return case.name if self.managing else case.public_name

    def offers(self, lesson: Lesson) -> bool:
        return lesson.published or self.managing


def atlas_of(user: User, collection: Collection) -> Atlas:
    if Collection.objects.managed_by(user).filter(pk=collection.pk).exists():
        return Atlas(collection, managing=True, closed=False)
    if is_confined(user, collection):
        return Atlas(collection, managing=False, closed=True, in_trial=True)
    return Atlas(collection, managing=False, closed=is_blinded(user, collection))


def atlas_case(user: User, case_id: int) -> tuple[Atlas, Case]:
    """Find a case, or raise 404 if the user may never see it. The atlas may be closed."""
    cases = Case.objects.filter(collection__in=Collection.objects.open_to(user))
    case = get_object_or_404(
        cases.select_related("collection", "patient", "label", "subtype"), pk=case_id
    )
    atlas = atlas_of(user, case.collection)
    if not (atlas.managing or atlas.closed or atlas.cases.filter(pk=case_id).exists()):
        raise Http404
    return atlas, case


def lesson_cases(collection: Collection) -> CaseQuerySet:
    """Return the cases that a lesson may show. Its author sees no more, as they may project it."""
    return trainee_cases().filter(collection=collection)


def open_lesson(user: User, lesson_id: int) -> tuple[Atlas, Lesson]:
    """Find a lesson, or raise 404 if it is not for the user. It is closed whenever the atlas is.

    All of it closes, whatever is being asked: leaving out only that case would point to it.
    """
    lessons = Lesson.objects.filter(collection__in=Collection.objects.open_to(user))
    lesson = get_object_or_404(lessons.select_related("collection"), pk=lesson_id)
    atlas = atlas_of(user, lesson.collection)
    if not atlas.offers(lesson):
        raise Http404
    return atlas, lesson

"""Finding, creating and finishing lessons."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from quiz.models import Lesson, LessonCase, LessonPage, LessonProgress

FIRST_TITLE = "First lesson"


def first_lesson(collection: Collection) -> Lesson:
    """Return the lesson that every collection has. Its row is made when it is first needed."""
    defaults = {"title": FIRST_TITLE, "published": True, "automatic": True}
    return collection.lessons.get_or_create(is_first=True, defaults=defaults)[0]


def lessons_of(collection: Collection) -> list[Lesson]:
    """Return a collection's lessons in order, published or not."""
    first_lesson(collection)
    return list(collection.lessons.all())


@transaction.atomic
def add_page(
    lesson: Lesson,
    title: str = "",
    text: str = "",
    case_ids: Sequence[int] = (),
    *,
    shows_criteria: bool = False,
) -> LessonPage:
    """Add a last page to a lesson that is not automatic."""
    last = lesson.pages.aggregate(last=Max("position"))["last"] or 0
    page = lesson.pages.create(
        position=last + 1, title=title, text=text, shows_criteria=shows_criteria
    )
    set_cases(page, case_ids)
    return page


def set_cases(page: LessonPage, case_ids: Sequence[int]) -> None:
    page.shown.all().delete()
    LessonCase.objects.bulk_create(
        LessonCase(page=page, case_id=case_id, position=position)
        for position, case_id in enumerate(case_ids)
    )


def finish(user: User, lesson: Lesson, at: datetime | None = None) -> None:
    """Record that the user has reached the lesson's end. Only the first time is kept."""
    at = at or timezone.now()
    progress, _ = lesson.progress.get_or_create(user=user, defaults={"started_at": at})
    LessonProgress.objects.filter(pk=progress.pk, finished_at=None).update(finished_at=at)


def has_finished(user: User, lesson: Lesson) -> bool:
    return user.pk in finishing_times(lesson, [user.pk])


def finishing_times(lesson: Lesson, user_ids: Iterable[int]) -> dict[int, datetime]:
    """Return when each of these people first finished the lesson, if they have."""
    rows = lesson.progress.filter(user__in=user_ids).values_list("user", "finished_at")
    return {user_id: at for user_id, at in rows if at}

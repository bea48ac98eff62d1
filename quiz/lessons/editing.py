"""Changing a lesson as a whole, and taking erased cases out of lessons."""

from django.db import transaction
from django.db.models import QuerySet

from cases.collections.services import lock_collection, lock_row
from cases.models import Case, Collection
from common import limits
from common.errors import Refusal
from quiz.lessons.choosing import choose_outline
from quiz.lessons.pages import pages_of
from quiz.lessons.services import add_page
from quiz.models import Lesson, LessonCase, LessonPage


def lock_lesson(lesson: Lesson) -> None:
    """Wait for others who are changing the lesson or its cases, and read it afresh."""
    lock_row(lesson.collection, lesson, "This lesson has just been deleted.")


@transaction.atomic
def create_lesson(collection: Collection, title: str) -> Lesson:
    lock_collection(collection)
    if collection.lessons.filter(is_first=False).count() + 1 >= limits.MAX_LESSONS:
        raise Refusal(f"A collection can have {limits.MAX_LESSONS} lessons. Delete one first.")
    return collection.lessons.create(title=title)


def make_editable(lesson: Lesson) -> None:
    """Store an automatic lesson's pages as they are now. It then stops following the collection."""
    outline = choose_outline(lesson.collection) if lesson.automatic else []
    with transaction.atomic():
        lock_lesson(lesson)
        if not lesson.automatic:
            return
        _, *pages = pages_of(lesson, outline)
        add_page(lesson, shows_criteria=True)
        for page in pages:
            if page.cases:
                add_page(lesson, text=page.text, case_ids=[case.pk for case in page.cases])
        lesson.automatic = False
        lesson.save(update_fields=["automatic"])


@transaction.atomic
def reset_lesson(lesson: Lesson) -> None:
    """Discard the first lesson's pages, so that it follows the collection again."""
    lock_lesson(lesson)
    if not lesson.is_first:
        raise Refusal("Only the first lesson can be reset.")
    if not lesson.automatic:
        lesson.pages.all().delete()
        lesson.progress.update(page=0, outline=[])
        lesson.automatic = True
        lesson.save(update_fields=["automatic"])


def delete_lesson(lesson: Lesson) -> None:
    if lesson.is_first:
        raise Refusal("The first lesson cannot be deleted. You can reset it, or unpublish it.")
    lesson.delete()


@transaction.atomic
def move_page(page: LessonPage, step: int) -> None:
    lock_lesson(page.lesson)
    pages = list(page.lesson.pages.all())
    if page in pages:
        place = max(0, pages.index(page) + step)
        pages.remove(page)
        pages.insert(place, page)
    for position, each in enumerate(pages, 1):
        each.position = position
    LessonPage.objects.bulk_update(pages, ["position"])


def erase_from_lessons(cases: QuerySet[Case]) -> None:
    """Take these cases off their pages, with the words there. Remove pages left with nothing."""
    shown = LessonCase.objects.filter(case__in=cases)
    pages = LessonPage.objects.filter(pk__in=list(shown.values_list("page", flat=True)))
    shown.delete()
    pages.update(title="", text="")
    pages.filter(shown=None, shows_criteria=False).delete()

"""The lessons section of a package."""

from typing import Any

from cases.models import Collection
from endoquiz.packages import schema
from endoquiz.packages.selection import Selection
from jobs.batches import in_batches
from quiz.lessons.services import add_page
from quiz.models import LessonPage


def write_lessons(selection: Selection) -> list[dict[str, Any]]:
    """Return the published lessons. An automatic one has no pages: it is chosen afresh there."""
    names = {case.pk: name for name, case in selection.cases.items()}
    lessons = selection.collection.lessons.filter(published=True).prefetch_related("pages__shown")
    return [
        {
            "title": lesson.title,
            "first": lesson.is_first,
            "automatic": lesson.automatic,
            "pages": [each for page in lesson.pages.all() if (each := _write_page(page, names))],
        }
        for lesson in lessons
    ]


def _write_page(page: LessonPage, names: dict[int, str]) -> dict[str, Any] | None:
    cases = [names[pk] for pk in page.case_ids if pk in names]
    title, text = page.words_with(len(cases))
    written = {"title": title, "text": text, "criteria": page.shows_criteria, "cases": cases}
    return written if any(written.values()) else None


def store_lessons(collection: Collection, lessons: list[schema.Lesson]) -> None:
    ids = dict(collection.cases.values_list("name", "pk"))
    for each in lessons:
        lesson = collection.lessons.create(
            title=each.title, published=True, is_first=each.first, automatic=each.automatic
        )
        for pages in in_batches(each.pages, 5):
            for page in pages:
                cases = [ids[name] for name in page.cases]
                add_page(lesson, page.title, page.text, cases, shows_criteria=page.criteria)

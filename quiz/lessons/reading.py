"""One person's way through a lesson."""

from dataclasses import dataclass

from accounts.models import User
from quiz.abilities import mark_seen
from quiz.lessons.choosing import Planned, choose_outline
from quiz.lessons.pages import Page, pages_of
from quiz.lessons.services import finish
from quiz.models import Lesson, LessonProgress


@dataclass(frozen=True)
class Reading:
    progress: LessonProgress
    pages: list[Page]  # none of them empty

    @property
    def unread(self) -> Page | None:
        """The first page that this reading has not come to."""
        return self.after(self.progress.page)

    def after(self, number: int) -> Page | None:
        return next((page for page in self.pages if page.number > number), None)

    def before(self, number: int) -> Page | None:
        return next((page for page in reversed(self.pages) if page.number < number), None)


def reading_of(user: User, lesson: Lesson) -> Reading:
    """Return the user's reading. An automatic lesson keeps the cases with which that began."""
    progress, _ = lesson.progress.get_or_create(user=user)
    if lesson.automatic and not progress.outline:
        progress.outline = choose_outline(lesson.collection)
        _save(progress, outline=progress.outline)
    pages = pages_of(lesson, [Planned(*each) for each in progress.outline])
    return Reading(progress, [page for page in pages if not page.is_empty])


def resume(user: User, lesson: Lesson, *, afresh: bool = False) -> Page | None:
    """Return the page at which the user left off or, unless they are halfway, start again."""
    begun = lesson.progress.filter(user=user, page__gt=0)
    if not afresh and begun.exists() and (reading := reading_of(user, lesson)).unread:
        return reading.before(reading.unread.number) or reading.unread
    lesson.progress.filter(user=user).update(page=0, outline=[])
    return reading_of(user, lesson).unread


def record_opened(user: User, lesson: Lesson, reading: Reading, page: Page) -> None:
    """Count the page's cases as seen. The lesson is finished once no page has been skipped."""
    if page.cases:
        mark_seen(user, lesson.collection, [case.pk for case in page.cases])
    if page == reading.unread:
        reading.progress.page = page.number
        _save(reading.progress, page=page.number)
    finish_if_read(user, lesson, reading)


def finish_if_read(user: User, lesson: Lesson, reading: Reading) -> None:
    awaits_cases = lesson.automatic and not reading.progress.outline
    if not (reading.unread or awaits_cases or reading.progress.finished_at):
        finish(user, lesson)


def _save(progress: LessonProgress, **values: object) -> None:
    LessonProgress.objects.filter(pk=progress.pk).update(**values)

"""A lesson's pages as they are shown today, whether stored or automatic."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.utils.safestring import SafeString
from django.utils.text import capfirst

from cases.models import Case, Collection
from quiz.lessons.choosing import Planned
from quiz.lessons.markdown import render_markdown
from quiz.models import Lesson, LessonPage
from quiz.visibility import lesson_cases

EXAMPLES_TEXT = "Among the clearest examples in this collection."
PAIR_TEXT = "These look alike, but their diagnoses differ. Find what tells them apart."


@dataclass(frozen=True)
class Page:
    number: int = 0  # from 1, and counting pages left out, so that addresses do not shift
    title: str = ""
    text: str = ""
    criteria: str = ""
    cases: Sequence[Case] = ()
    stored: LessonPage | None = None
    withheld: int = 0  # how many of its cases may not be shown

    @property
    def is_empty(self) -> bool:
        return not (self.title or self.text or self.criteria or self.cases)

    @property
    def heading(self) -> str:
        if self.title or self.cases:
            diagnoses = dict.fromkeys(case.label for case in self.cases)  # from left to right
            return self.title or capfirst(" and ".join(map(str, diagnoses)))
        return "Diagnostic criteria" if self.criteria else ""

    @property
    def html(self) -> SafeString:
        return render_markdown(self.text)


def pages_of(lesson: Lesson, outline: Sequence[Planned] = ()) -> list[Page]:
    """Return every page, also those now empty. An automatic lesson's follow the `outline`."""
    return _automatic(lesson.collection, outline) if lesson.automatic else _stored(lesson)


def showable_cases(collection: Collection, case_ids: Iterable[int]) -> dict[int, Case]:
    cases = lesson_cases(collection).select_related("label", "subtype").defer("features")
    return cases.prefetch_related("media").in_bulk(set(case_ids))


def _stored(lesson: Lesson) -> list[Page]:
    rows = list(lesson.pages.prefetch_related("shown"))
    cases = showable_cases(lesson.collection, (pk for row in rows for pk in row.case_ids))
    criteria = lesson.collection.criteria.strip()
    return [_from_row(number, row, cases, criteria) for number, row in enumerate(rows, 1)]


def _from_row(number: int, row: LessonPage, cases: Mapping[int, Case], criteria: str) -> Page:
    shown = [cases[pk] for pk in row.case_ids if pk in cases]
    withheld = len(row.case_ids) - len(shown)
    title, text = row.words_with(len(shown))
    return Page(number, title, text, criteria if row.shows_criteria else "", shown, row, withheld)


def _automatic(collection: Collection, outline: Sequence[Planned]) -> list[Page]:
    cases = showable_cases(collection, (pk for each in outline for pk in each.case_ids))
    pages = [Page(1, criteria=collection.criteria.strip())]
    for number, (label_id, case_ids) in enumerate(outline, 2):
        # A diagnosis may have been corrected since the outline was chosen.
        shown = [cases[pk] for pk in case_ids if pk in cases]
        if label_id:
            shown = [case for case in shown if case.label_id == label_id]
        elif len({case.label_id for case in shown}) < 2:
            shown = []
        text = (EXAMPLES_TEXT if label_id else PAIR_TEXT) if shown else ""
        pages.append(Page(number, text=text, cases=shown))
    return pages

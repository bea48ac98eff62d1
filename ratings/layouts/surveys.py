"""What survey tools add to their exports: header rows, numbered titles, previews and spam."""

import re
from collections.abc import Iterable, Sequence

from common.tables.reading import Row
from common.text import words
from ratings.layouts.layout import Column, Layout

_TRIAL = re.compile("(offline )?survey (preview|test)( spam)?|(imported )?spam", re.IGNORECASE)
# The same in Qualtrics' numeric export, where 1 is a preview, 2 a test and 8 spam, and they add.
_TRIAL_STATUSES = {"1", "2", "8", "9", "12", "17", "40"}
_QUALTRICS_TAGS = {"startdate", "enddate", "recordeddate", "status", "responseid"}
_NUMBERED_TITLE = re.compile(r"(.*?[^\d\s])[._]?\d+")


def labels_qualtrics_tags(tags: Row, row: Row) -> bool:
    """Return whether the row is Qualtrics' second, whose labels may be in any language."""
    columns = _qualtrics_columns(enumerate(tags.cells))
    dates = [row.cell(at) for tag, at in columns.items() if tag.endswith("date")]
    is_second = bool(dates) and row.number == tags.number + 1
    return is_second and all(date and not re.search(r"\d", date) for date in dates)


def has_answer_captions(row: Row) -> bool:
    """Return whether the row has the captions that SurveyMonkey puts below its questions."""
    return any(words(cell) in ("response", "open ended response") for cell in row.cells)


def trial_rows(layout: Layout) -> set[int]:
    """Return the numbers of the rows that are marked as the author's own try, or as spam."""
    headings = ((column.position, text) for column in layout.columns for text in column.headings)
    status = _qualtrics_columns(headings).get("status")
    return {
        row.number
        for row in layout.rows
        if any(map(_TRIAL.fullmatch, row.cells[:8]))
        or (status is not None and row.cell(status) in _TRIAL_STATUSES)
    }


def _qualtrics_columns(headings: Iterable[tuple[int, str]]) -> dict[str, int]:
    """Return the positions of Qualtrics' own columns, or none if too few are there to be sure."""
    texts = {text: at for at, text in headings}
    tags = {words(text).replace(" ", ""): at for text, at in texts.items()}
    found = {tag: tags[tag] for tag in _QUALTRICS_TAGS & tags.keys()}
    return found if "StartDate" in texts or len(found) > 3 else {}


def repeated_titles(columns: Sequence[Column]) -> dict[Column, list[Column]]:
    """Return the columns whose heading others repeat with a number, as in "Which?", "Which?2"."""
    by_heading = {column.heading: column for column in columns}
    repeats: dict[Column, list[Column]] = {}
    for column in columns:
        numbered = _NUMBERED_TITLE.fullmatch(column.heading[:1000])
        if numbered and (first := by_heading.get(numbered[1])):
            repeats.setdefault(first, []).append(column)
    return repeats

"""Roles in a table with a row for each case: a column per reader, or counts."""

import re
from collections import Counter

from ratings.layouts import vocabulary
from ratings.layouts.draft import Draft
from ratings.layouts.layout import Column, Role


def guess_row_per_case(draft: Draft, source: str) -> None:
    """Assign the columns' roles. `source` names the reader of a lone unnamed column of answers."""
    if not draft.having(Role.TRUTH):
        bare = [column for column in draft.named(vocabulary.DIAGNOSIS) if not _person(column)]
        draft.give(bare[:1], Role.TRUTH)
    possible = [
        column
        for column in draft.free
        if not (column.mentions(vocabulary.SUMMARY, vocabulary.ASIDE) or column.names_truth)
        and not column.is_named(vocabulary.SUBTYPE, vocabulary.EXPERTISE, vocabulary.PATIENT)
        and not column.is_named(vocabulary.CASE, vocabulary.WEAK_CASE)
        and (_person(column) or not column.is_named(vocabulary.DIAGNOSIS))
    ]
    worded = list(filter(draft.is_worded, possible))
    counts = {column: found for column in draft.free if (found := _count_role(draft, column))}
    headed = [
        column
        for column in possible
        if column.mentions(vocabulary.ONE_READER)
        and column not in counts
        and not vocabulary.COUNT_WORD.search(vocabulary.heading_words(column.heading))
    ]
    if not worded and not headed and counts.keys() - set(draft.named(vocabulary.TOTAL)):
        # Votes for a class take in those for its subtypes.
        classes = {about for _, about in counts.values()}
        for column, (role, about) in counts.items():
            voted = draft.catalogue.spelt_out(about)
            if not (voted and voted.subtype and voted.label in classes):
                draft.give([column], role, about)
        draft.give(draft.expertise_column(), Role.EXPERTISE)
        return
    if worded:  # so "Reader 1 size" is no reader
        headed = [
            c for c in headed if c in worded or not any(t[0].isdigit() for t in draft.values(c))
        ]
    if len(headed) > 1:  # so "Included" is none either, though "yes" has been mapped
        worded = [c for c in worded if any(map(draft.catalogue.spelt_out, draft.values(c)))]
    if len(headed) > 1 and not draft.having(Role.TRUTH):
        others = [column for column in worded if column not in headed]
        draft.give(list(filter(draft.is_reference, others))[:1], Role.TRUTH)
    readers = [column for column in draft.free if column in worded or column in headed]
    readers = readers or _sharing_codes(draft, possible)
    for column in readers:
        draft.give([column], Role.RATING, _person(column) or (source if len(readers) == 1 else ""))


def _sharing_codes(draft: Draft, columns: list[Column]) -> list[Column]:
    """Return the columns that share a few codes, as readers do and "Site" does not."""
    coded = draft.explained([c for c in columns if c.headings and draft.is_coded(c)])
    spread = Counter(code for column in coded for code in draft.values(column))
    shared = [c for c in coded if any(spread[code] > 1 for code in draft.values(c))]
    return shared or coded


def _person(column: Column) -> str:
    """Return the reader whom a heading names, less any row with their group or the question."""
    names = [
        text
        for text in column.headings
        if not any(
            pattern.fullmatch(vocabulary.heading_words(text))
            for pattern in (vocabulary.ANSWER, vocabulary.DIAGNOSIS)
        )
    ]
    return min(names, key=vocabulary.is_group, default="")


def _count_role(draft: Draft, column: Column) -> tuple[Role, str] | None:
    if not column.headings or re.search(r"%|percent|rate\b", column.heading.lower()):
        return None
    heading, catalogue = column.headings[-1], draft.catalogue
    voted = vocabulary.VOTES.sub("", heading)
    if diagnosis := catalogue.spelt_out(voted) or (voted[:1].isalpha() and catalogue.mapped(voted)):
        return Role.VOTES, diagnosis.subtype or diagnosis.label
    for positive, label in catalogue.labels.items():
        if vocabulary.counted(voted).removesuffix("s") == ("positive" if positive else "negative"):
            return Role.VOTES, label
    counted = vocabulary.counted(heading)
    for role, pattern in ((Role.WRONG, vocabulary.WRONG), (Role.CORRECT, vocabulary.CORRECT)):
        if pattern.fullmatch(counted):
            return role, ""
    words = vocabulary.heading_words(heading)
    # "Expert" is one reader and "No." numbers the rows, but "Experts" and "n" are counts.
    if vocabulary.TOTAL.fullmatch(counted) and re.search(r"s\b|\b(n|total|count)\b", words):
        return Role.TOTAL, ""
    return None

"""Roles in a table with a row for each case: a column per reader, or counts."""

import math
import re
from collections import Counter

from ratings.layouts import vocabulary
from ratings.layouts.catalogue import SIDES
from ratings.layouts.guessing.draft import REFERENCE_DISAGREEMENT, Draft
from ratings.layouts.layout import Column, Role


def guess_row_per_case(draft: Draft, source: str) -> None:
    """Assign the columns' roles. `source` names the reader of a lone unnamed column of answers."""
    for column in draft.having(Role.TRUTH):
        if column.is_named(vocabulary.TRUTH_OR_NAME):
            draft.give([column], Role.TRUTH, guessed=True)
            if draft.is_worded(column) and draft.disagreement(column) > REFERENCE_DISAGREEMENT:
                draft.ask_truth_or_reader(column)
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
        draft.give(list(filter(draft.is_reference, others))[:1], Role.TRUTH, guessed=True)
    readers = [column for column in draft.free if column in worded or column in headed]
    readers = readers or _sharing_codes(draft, possible)
    if len(readers) > 1 and not draft.having(Role.TRUTH):
        readers = _without_reference(draft, readers)
    for column in readers:
        draft.give([column], Role.RATING, _person(column) or (source if len(readers) == 1 else ""))


def _without_reference(draft: Draft, readers: list[Column]) -> list[Column]:
    """Take out the one column, if any, whose heading sounds like a finding and not a person."""
    findings = [c for c in readers if c.mentions(vocabulary.BIOPSY, vocabulary.FINDING)]
    biopsies = [column for column in findings if column.mentions(vocabulary.BIOPSY)]
    if len(biopsies or findings) != 1:
        return readers
    (column,) = biopsies or findings
    if column.mentions(vocabulary.ONE_READER, vocabulary.PREDICTED):
        return readers
    if biopsies and draft.is_reference(column):
        draft.give([column], Role.TRUTH, guessed=True)
        return [reader for reader in readers if reader is not column]
    if biopsies or draft.is_reference(column):
        draft.ask_truth_or_reader(column)
    return readers


def _sharing_codes(draft: Draft, columns: list[Column]) -> list[Column]:
    """Return the columns that share a few codes, as readers do and "Site" does not."""
    others = vocabulary.MEASUREMENT, vocabulary.COVARIATE, vocabulary.HEAD_COUNT
    columns = [column for column in columns if not column.mentions(*others)]
    coded = draft.explained([c for c in columns if c.headings and draft.is_coded(c)])
    headed = [c for c in coded if c.mentions(vocabulary.FINDING, vocabulary.SCORE)]
    if len(headed) > max(len(coded) / 2, 1):
        return headed
    spread = Counter(code for column in coded for code in draft.values(column))
    # Two readers' scores may never be equal, but they are on one scale.
    scales = {_scale(draft, column) for column in coded if draft.meanings(column) > 1} - {None}
    shared = [
        column
        for column in coded
        if any(spread[code] > 1 for code in draft.values(column)) or _scale(draft, column) in scales
    ]
    return shared or coded


def _scale(draft: Draft, column: Column) -> int | None:
    """Return the power of ten that a column of explained numbers goes up to."""
    top = max(map(abs, draft.numbers(column)), default=0)
    return math.ceil(math.log10(top)) if top and draft.meanings(column) else None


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
    if not column.headings:
        return None
    heading, catalogue = vocabulary.PANEL_SIZE.sub("", column.headings[-1]), draft.catalogue
    voted = vocabulary.VOTES.sub("", heading)
    # The whole heading first, as a class may be called "Type 1/2" or "Stenosis over 50%".
    whole = catalogue.spelt_out(column.headings[-1])
    others = " ".join(column.headings[:-1]) if whole else column.heading
    if re.search(r"%|percent|(?<![a-z])rate\b", others.lower()):
        return None
    if diagnosis := (
        whole or catalogue.spelt_out(voted) or (voted[:1].isalpha() and catalogue.mapped(voted))
    ):
        return Role.VOTES, diagnosis.subtype or diagnosis.label
    if (side := vocabulary.counted(voted).removesuffix("s")) in SIDES:
        return Role.VOTES, catalogue.sole_class(SIDES[side]) or side
    counted = vocabulary.counted(heading)
    for role, pattern in ((Role.WRONG, vocabulary.WRONG), (Role.CORRECT, vocabulary.CORRECT)):
        if pattern.fullmatch(counted):
            return role, ""
    words = vocabulary.heading_words(heading)
    # "Expert" is one reader and "No." numbers the rows, but "Experts" and "n" are counts.
    if vocabulary.TOTAL.fullmatch(counted) and re.search(r"s\b|\b(n|total|count)\b", words):
        return Role.TOTAL, ""
    is_count = vocabulary.HEAD_COUNT.search(words) or heading != column.headings[-1]
    has_numbers = any(text[0].isdigit() for text in draft.values(column))
    diagnosis = catalogue.spelt_out(vocabulary.without_group(voted)) or (
        catalogue.diagnosis_ending(heading) if is_count else None
    )
    if has_numbers and diagnosis:
        return Role.VOTES, diagnosis.subtype or diagnosis.label
    return None

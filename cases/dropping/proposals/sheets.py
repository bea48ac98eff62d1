"""Joining the rows of a department's spreadsheet to the dropped files."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from cases.dropping.proposals.folders import Proposal, without_suffix
from cases.dropping.proposals.vocabulary import name_parts, plain
from common.tables.reading import HEADER_SEARCH_ROWS, Row, Table

# What a column can hold, and its usual headings, the likeliest first.
HEADINGS = {
    "diagnosis": (
        *("diagnosis", "reference diagnosis", "final diagnosis", "ground truth", "truth", "class"),
        *("label", "histology", "pathology", "histopathology", "dx", "diagnose", "histologie"),
    ),
    "subtype": ("subtype",),
    "patient": (
        *("patient", "patient id", "patient no", "patient number", "pseudonym", "subject"),
        *("subject id", "mrn", "record number", "hospital number"),
    ),
    "case": ("case", "case id", "case name", "case no", "case number", "lesion id"),
    "shown": ("shown",),
    # Free text reaches trainees, so "Notes" and "Comments" are never taken unasked.
    "history": ("history", "clinical history"),
    "explanation": ("explanation",),
}
KEYS = ("key", "second_key")
_SAMPLE = 200

Cells = Sequence[str]
Columns = Mapping[str, int]  # the position of each of KEYS and HEADINGS that is in use


def header_of(table: Table) -> Row:
    """Return the first row that is nearly as full as any: titles above it have fewer cells."""
    rows = table.rows[:HEADER_SEARCH_ROWS]
    filled = [sum(map(bool, row.cells)) for row in rows]
    return next(
        row for row, count in zip(rows, filled, strict=True) if count * 3 >= max(filled) * 2
    )


def guess_columns(header: Cells, rows: Sequence[Cells], files: Sequence[Proposal]) -> Columns:
    """Find the usual headings, and the one or two columns that single out most files' rows."""
    headings = [plain(heading) for heading in header]
    columns: dict[str, int] = {}
    for name, usual in HEADINGS.items():
        if found := next((heading for heading in usual if heading in headings), None):
            columns[name] = headings.index(found)
    sample = files[:: len(files) // _SAMPLE + 1]
    taken = {columns.get("diagnosis"), columns.get("subtype")}

    def matched(keys: dict[str, int]) -> tuple[int, int]:
        found = matching_rows(rows, columns | keys, sample)
        return sum(len(each) == 1 for each in found), sum(map(bool, found))

    singles = [{"key": at} for at in range(len(header)) if at not in taken]
    # Of equally good keys the first wins, and people share names but not record numbers.
    singles.sort(key=lambda keys: keys["key"] not in (columns.get("case"), columns.get("patient")))
    scored = [(keys, matched(keys)) for keys in singles]
    if not (useful := [(keys, score) for keys, score in scored if score[1]]):
        return columns
    widest, (single, some) = max(useful, key=lambda pair: pair[1][::-1])
    if single < some:
        pairs = [widest | {"second_key": keys["key"]} for keys in singles if keys != widest]
        useful += [(keys, matched(keys)) for keys in pairs]
    return columns | max(useful, key=lambda pair: pair[1][0])[0]


def matching_rows(
    rows: Sequence[Cells], columns: Columns, files: Sequence[Proposal]
) -> list[list[Cells]]:
    """Return for each file the rows whose key names it or, failing that, its case or a folder."""
    if "key" not in columns:
        return [[] for _ in files]
    by_key = defaultdict(list)
    for row in rows:
        by_key[_key(row[columns["key"]])].append(row)
    found = []
    for file in files:
        names = _names(file.path, file.stem, file.case, file.lesion, file.patient)
        # The folder "P01" is patient 1, but only in a column that is known to hold patients.
        is_patients = columns["key"] == columns.get("patient")
        numbers = map(_key, re.findall(r"\d+", file.patient)[:1] if is_patients else ())
        matches = next((by_key[name] for name in (*names, *numbers) if name in by_key), [])
        if "second_key" in columns:
            # A lesion's folder is "Polyp 2" where its cell is 2.
            own = {*names, *map(_key, re.findall(r"\d+", file.lesion or file.stem)[-1:])}
            matches = [row for row in matches if _key(row[columns["second_key"]]) in own]
        found.append(matches)
    return found


@lru_cache(maxsize=20_000)
def _names(path: str, stem: str, case: str, lesion: str, patient: str) -> list[str]:
    """Return the keys that a file may go by, from the most exact."""
    parts = path.split("/")
    endings = ["/".join(parts[start:]) for start in range(len(parts))]
    names = [*endings, *map(without_suffix, endings), stem, case, lesion, patient, *parts[-2::-1]]
    # A short number within a name is a counter, and would match some row by chance.
    pieces = (piece for name in (stem, *parts[-2::-1]) for piece in name_parts(name))
    names += [piece for piece in pieces if not piece.isdecimal() or len(piece) > 4]
    return [key for key in map(_key, names) if key]


@lru_cache(maxsize=100_000)
def _key(text: str) -> str:
    """Ignore case, punctuation and the leading zeros that spreadsheets drop."""
    tokens = re.findall(r"\d+|[^\d ]+", plain(re.sub(r"^(\d+)\.0$", r"\1", text)).replace("_", ""))
    return " ".join(token.lstrip("0") or "0" for token in tokens)

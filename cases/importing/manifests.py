"""Reading manifests, which list cases, and feature files."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from cases.models import Shown
from common.errors import Refusal
from common.tables.reading import Record, body_rows, find_header, read_records, read_tables
from common.text import decimal_mark, fold, is_missing, parse_number, plain_name, quoted

CASE_HEADINGS = (
    *("case id", "case name", "case no", "case number", "cases", "lesion", "lesion id"),
    *("clip id", "video id", "image id", "id", "name"),
)
# Loose, so that a column of badly written numbers is refused and not taken for text.
_NUMERIC = re.compile(r"\W*\d")
_REQUIRED = {
    "case": CASE_HEADINGS,
    "patient": ("patient id", "patient no", "patient number", "pseudonym", "subject", "subject id"),
    "diagnosis": ("reference diagnosis", "ground truth", "truth", "histology", "label", "class"),
}
_OPTIONAL = {
    "file": ("file name", "file path", "path", "video", "clip", "image"),
    "subtype": (),
    "explanation": (),
    "history": ("clinical history",),
    "shown": (),
    "microns_per_pixel": ("µm per pixel", "um per pixel", "µm/pixel", "µm/px", "mpp"),
}
# These describe the case, so one of its rows is enough to give them.
_OF_THE_CASE = ("patient", "diagnosis", "subtype", "explanation", "history")


@dataclass(frozen=True)
class ManifestRow:
    """A file of a case, or a case that has none. An empty value leaves a stored one as it is."""

    row: int
    case: str
    file: str
    patient: str
    diagnosis: str
    subtype: str = ""
    explanation: str = ""
    microns_per_pixel: float | None = None
    history: str = ""
    shown: str = ""  # a `Shown`; a new file is by default a question
    alias: str = ""  # for trainees, if `case` was made from a path
    mask: dict[str, Any] | None = None  # for a new file, as in cases/media/masks.py
    media_fields: dict[str, Any] = field(default_factory=dict)  # further ones for a new `Media`
    from_path: bool = False

    @property
    def place(self) -> str:
        """How a message points to the row."""
        return self.file if self.from_path else f"Row {self.row}"


def read_manifest(
    data: bytes, name: str, names_patient: Callable[[str], bool] | None = None
) -> list[ManifestRow]:
    """Return a row for each file. Names that differ only in letter case count as one.

    The patient may be left out for a case with a file for which `names_patient` holds.
    """
    try:
        return _read_rows(data, name, _REQUIRED)
    except Refusal:
        if names_patient:
            with suppress(Refusal):
                required = {key: _REQUIRED[key] for key in ("case", "diagnosis")}
                rows = _read_rows(data, name, required)
                known = {row.case for row in rows if row.patient or names_patient(row.file)}
                if known == {row.case for row in rows}:
                    return rows
        raise


def _read_rows(data: bytes, name: str, required: dict[str, tuple[str, ...]]) -> list[ManifestRow]:
    optional = {
        key: titles for key, titles in (_REQUIRED | _OPTIONAL).items() if key not in required
    }
    records = read_records(data, name, required, optional)
    mark = decimal_mark(record["microns_per_pixel"] for record in records)
    spellings: dict[tuple[str, str], str] = {}
    cases: dict[str, list[ManifestRow]] = {}

    def spelt(record: Record, column: str) -> str:
        text = record[column]
        # "-" may be a diagnosis and "NA" a case, but unknown patients must not become one person.
        if not text or (column in ("patient", "subtype") and is_missing(text)):
            return ""
        if column in ("diagnosis", "subtype"):
            text = text.removesuffix(".") or text
        return spellings.setdefault((column, fold(text)), plain_name(text))

    for record in records:
        row = ManifestRow(
            row=record.row,
            case=spelt(record, "case"),
            file=_optional(record["file"]).strip('"').replace("\\", "/").removeprefix("./"),
            patient=spelt(record, "patient"),
            diagnosis=spelt(record, "diagnosis"),
            subtype=spelt(record, "subtype"),
            explanation=_optional(record["explanation"]),
            microns_per_pixel=_pixel_size(record, mark, name),
            history=_optional(record["history"]),
            shown=_shown(record, name),
        )
        _require(row, ["case"], name)
        cases.setdefault(row.case, []).append(row)
    if not cases:
        raise Refusal(f"{name} lists no cases below its header.")
    rows = [row for own in cases.values() for row in _files_of_case(own, name)]
    for row in rows:
        _require(row, [*required], name)
    return rows


def _require(row: ManifestRow, columns: list[str], name: str) -> None:
    for column in columns:
        if not getattr(row, column):
            raise Refusal(
                f"{name}, row {row.row}: the {column} is missing. Fill it in or remove the row."
            )


def _files_of_case(rows: list[ManifestRow], name: str) -> list[ManifestRow]:
    """Return one case's rows, each with all that is said of the case, and each file once."""
    shared: dict[str, Any] = {}
    for column in _OF_THE_CASE:
        first, *others = [row for row in rows if getattr(row, column)] or rows
        shared[column] = getattr(first, column)
        if other := next((row for row in others if getattr(row, column) != shared[column]), None):
            raise _listed_twice(name, first.case, first.row, other.row, f" in the {column}")
    by_file: dict[str, ManifestRow] = {}
    for row in (replace(row, **shared) for row in [row for row in rows if row.file] or rows):
        first = by_file.setdefault(row.file, row)
        if replace(row, row=first.row) != first:
            raise _listed_twice(name, row.case, first.row, row.row)
    return list(by_file.values())


def _shown(record: Record, name: str) -> str:
    text = fold(_optional(record["shown"])).removesuffix(".")
    if text and text not in Shown.values:
        raise Refusal(
            f"{name}, row {record.row}: shown is {quoted(record['shown'])}. "
            "Write question, context or feedback, or leave it empty."
        )
    return text


def read_features(data: bytes, name: str) -> dict[str, list[float]]:
    """Return each case's numbers, in the order of the columns. Columns of text are left out."""
    table, header, named = find_header(
        read_tables(data, name),
        {"case": CASE_HEADINGS},
        {key: () for key in (*_REQUIRED, *_OPTIONAL) if key != "case"},
    )
    rows = list(body_rows(table, header))
    # A column with no heading holds the row numbers that R and pandas add.
    columns = [at for at, heading in enumerate(header.cells) if heading]
    columns = [
        at
        for at in columns
        if at not in named.values() and any(_NUMERIC.match(row.cell(at)) for row in rows)
    ]
    if not rows or not columns:
        raise Refusal(f"{name} needs a row for each case and a column for each feature.")
    mark = decimal_mark(row.cell(column) for row in rows for column in columns)
    features: dict[str, list[float]] = {}
    seen: dict[str, tuple[int, str]] = {}
    for row in rows:
        case = plain_name(row.cell(named["case"]))
        if not case:
            raise Refusal(f"{name}, row {row.number}: the case is missing. Fill it in.")
        values = [
            _number(row.cell(column), mark, name, row.number, header.cells[column])
            for column in columns
        ]
        first_row, case = seen.setdefault(fold(case), (row.number, case))
        if features.setdefault(case, values) != values:
            raise _listed_twice(name, case, first_row, row.number)
    return features


def _optional(text: str) -> str:
    return "" if is_missing(text) else text


def _pixel_size(record: Record, mark: str, name: str) -> float | None:
    text = _optional(record["microns_per_pixel"])
    if not text:
        return None
    number = fold(text).removesuffix("μm").removesuffix("um")
    size = _number(number, mark, name, record.row, "microns_per_pixel")
    if size <= 0:
        raise Refusal(
            f"{name}, row {record.row}: microns_per_pixel must be above 0, or empty if unknown."
        )
    return size


def _number(text: str, mark: str, name: str, row: int, heading: str) -> float:
    try:
        return parse_number(text, mark)
    except ValueError as error:
        problem = f"{quoted(text)} {error}" if text else "the number is missing"
        raise Refusal(f"{name}, row {row}, column {quoted(heading)}: {problem}.") from error


def _listed_twice(name: str, case: str, first: int, second: int, where: str = "") -> Refusal:
    return Refusal(
        f"{name}: rows {first} and {second} both list the case {quoted(case)}, and they differ"
        f"{where}. "
        "Rename or remove one."
    )

"""The spreadsheets of a drop: storing them, and reading what one says of each file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from django.db import transaction

from cases.dropping.lifetime import lock_open
from cases.dropping.proposals import sheets, vocabulary
from cases.dropping.proposals.folders import Proposal
from cases.importing.locating import UploadLocator
from cases.importing.manifests import CASE_HEADINGS, ManifestRow, read_manifest
from cases.importing.uploads import MOST_TABLES, TABLE_SUFFIXES
from cases.models import Drop, DroppedTable, Shown
from common import limits
from common.errors import Refusal
from common.tables.reading import Table, body_rows, read_file, read_tables
from common.text import fold, is_missing, plain_name, quoted

Values = dict[str, Any]  # by field of `ManifestRow`


@dataclass
class Join:
    """What the table in use says. The lists follow the order of the files."""

    table: DroppedTable
    values: list[Values]
    columns: sheets.Columns = field(default_factory=dict)
    is_manifest: bool = False
    doubts: dict[int, str] = field(default_factory=dict)  # why a file got no row
    # A manifest's further rows, each with the place of its file if that was dropped.
    extra: list[tuple[Values, int | None]] = field(default_factory=list)

    @property
    def matched(self) -> int:
        return sum(map(bool, self.values))


def is_table(path: str) -> bool:
    return path.lower().endswith(TABLE_SUFFIXES)


def store_table(drop: Drop, path: str, source: Path) -> None:
    """Store a file's sheets. They replace those of the same name, and keep their choices."""
    name, data = PurePosixPath(path).name, read_file(source)
    found = [_sheet(drop, path, table) for table in read_tables(data, name)]
    if not (found := [table for table in found if len(table.header) > 1 and table.rows]):
        raise Refusal(f"{name} holds no table with headings and several columns.")
    first = next(filter(_lists_cases, found), found[0])
    try:
        first.manifest = [*map(asdict, read_manifest(data, name, lambda file: True))]
    except Refusal as refusal:
        first.problem = str(refusal)
    with transaction.atomic():
        lock_open(drop)
        former = {table.sheet: table for table in drop.tables.filter(name=path).defer("rows")}
        for table in found:
            if (before := former.get(table.sheet)) and before.header == table.header:
                table.columns, table.chosen = before.columns, before.chosen
        drop.tables.filter(name=path).delete()
        if drop.tables.count() + len(found) > MOST_TABLES:
            raise Refusal(f"A drop can hold {MOST_TABLES} tables or sheets.")
        DroppedTable.objects.bulk_create(found)


def _sheet(drop: Drop, path: str, table: Table) -> DroppedTable:
    header = sheets.header_of(table)
    width = len(header.cells)
    if width * len(table.rows) > limits.MAX_JOINED_CELLS:
        raise Refusal(
            f"{table.name} has more than {limits.MAX_JOINED_CELLS:,} cells. "
            "Remove the rows and columns that are not needed."
        )
    # As in a workbook, cells beyond the headings and formulas without a result are passed over.
    body = body_rows(replace(table, sheet="any"), header, used=())
    rows = [[row.cell(column) for column in range(width)] for row in body]
    return DroppedTable(drop=drop, name=path, sheet=table.sheet, header=[*header.cells], rows=rows)


def _lists_cases(table: DroppedTable) -> bool:
    """Return whether a column names cases. In a department's list, "Name" is the patient's."""
    return bool({*map(vocabulary.plain, table.header)} & {"case", *CASE_HEADINGS} - {"name"})


def _is_meant_as_manifest(table: DroppedTable) -> bool:
    """A list that merely reads as one may have its patients in a column that was passed over."""
    has_patients = any(row["patient"] for row in table.manifest or ())
    return "case" in map(vocabulary.plain, table.header) or (_lists_cases(table) and has_patients)


def best_join(tables: Sequence[DroppedTable], files: Sequence[Proposal]) -> Join | None:
    """Join the table that the user chose, or else the latest that says most about most files."""
    joins = [_join(table, files) for table in [t for t in tables if t.chosen] or tables[::-1]]
    return max(
        joins,
        key=lambda join: (join.is_manifest, "diagnosis" in join.columns, join.matched),
        default=None,
    )


def _join(table: DroppedTable, files: Sequence[Proposal]) -> Join:
    if table.manifest and (not files or (table.columns is None and _is_meant_as_manifest(table))):
        join = _join_manifest(table, files)
        if join.matched or not files:
            return join
    columns = table.columns
    if columns is None:
        columns = sheets.guess_columns(table.header, table.rows, files)
    join = Join(table, [], columns)
    for number, rows in enumerate(sheets.matching_rows(table.rows, columns, files)):
        said = [_values(row, columns) for row in rows[:50]]
        if any(values != said[0] for values in said):
            join.doubts[number] = "Several rows of the spreadsheet fit, and they differ."
        join.values.append(said[0] if said and number not in join.doubts else {})
    _name_by_patient(join.values)
    return join


def _name_by_patient(said: list[Values]) -> None:
    """Put the patient before each case's name, if the list counts lesions within each patient."""
    pairs = {(values["case"], values.get("patient")) for values in said if "case" in values}
    if len(pairs) > len({case for case, _ in pairs}):
        for values in said:
            if "case" in values and "patient" in values:
                values["case"] = f"{values['patient']} {values['case']}"


def _values(row: sheets.Cells, columns: sheets.Columns) -> Values:
    cells = {name: row[at] for name, at in columns.items() if name in sheets.HEADINGS}
    # "-" may be a diagnosis, which is mapped like any other.
    cells = {
        name: text for name, text in cells.items() if name == "diagnosis" or not is_missing(text)
    }
    for name in cells.keys() - {"history", "explanation"}:
        cells[name] = plain_name(cells[name])
    if (shown := fold(cells.get("shown", ""))) not in Shown.values:
        shown = vocabulary.split_shown(cells.get("shown", ""))[0]
    return {name: text for name, text in (cells | {"shown": shown}).items() if text}


def _join_manifest(table: DroppedTable, files: Sequence[Proposal]) -> Join:
    rows = [ManifestRow(**fields) for fields in table.manifest or ()]
    places = {file.path: Path(str(number)) for number, file in enumerate(files)}
    locate = UploadLocator(places, [row.file for row in rows])
    join = Join(table, [{} for _ in files], is_manifest=True)
    refused: dict[str, str] = defaultdict(str)
    for row in rows:
        values = {name: value for name, value in asdict(row).items() if value}
        try:
            number = int(locate(row.file).name) if row.file else None
        except Refusal as refusal:
            number = None
            refused[fold(PurePosixPath(row.file).name)] = f" {quoted(row.file)}: {refusal}"
        if number is None or join.values[number]:
            join.extra.append((values, number))
        else:
            join.values[number] = values
    for number, file in enumerate(files):
        if not join.values[number]:
            why = refused[fold(PurePosixPath(file.path).name)]
            join.doubts[number] = f"No manifest row names it.{why}"
    return join

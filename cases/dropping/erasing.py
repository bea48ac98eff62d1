"""Taking an erased patient out of the drops that are not yet imported."""

from collections.abc import Callable, Sequence
from functools import cache

from cases.dropping.lifetime import delete_files
from cases.dropping.planning import Item, Plan
from cases.dropping.proposals.sheets import Cells, guess_columns, matching_rows
from cases.importing.traces import Traces
from cases.models import Arrival, Drop, DroppedTable, DropState, Patient


def erase_from_drops(patient: Patient, traces: Traces) -> None:
    """Delete the patient's files and rows. Call before their cases are deleted."""
    for drop in patient.collection.drops.exclude(state=DropState.DONE):
        _erase(drop, patient, traces)


def _erase(drop: Drop, patient: Patient, traces: Traces) -> None:
    plan = Plan(drop)
    own = list(patient.cases.values_list("name", "media__checksum"))
    cases, checksums = {name for name, _ in own}, {checksum for _, checksum in own}

    @cache
    def is_theirs(text: str) -> bool:
        """Also true of a record number from which their pseudonym or a case's name was made."""
        stored = plan.names.stored_case(text) if text else None
        return (
            plan.names.patient(text, generate=False) == patient.pseudonym
            or bool(stored and stored.name in cases)
            or traces.redact(text) != text
        )

    def concerns(item: Item) -> bool:
        said = (item["patient"], item["case"], item.file.patient if item.file else "")
        folders = (part for part in item.path.split("/") if not part.isdecimal() or len(part) > 3)
        return item.checksum in checksums or any(map(is_theirs, (*said, *folders)))

    erased = [item for item in plan.items if concerns(item)]
    packed = [file for file in drop.files.filter(state=Arrival.UNPACKED) if is_theirs(file.path)]
    joined = []
    if plan.join:
        proposals = [plan.proposals[item.path] for item in erased if item.path in plan.proposals]
        found = matching_rows(plan.join.table.rows, plan.join.columns, proposals)
        joined = [row for rows in found for row in rows]
    for table in plan.tables:
        _erase_rows(table, joined, is_theirs)
        DroppedTable.objects.filter(pk=table.pk).update(
            name=traces.redact(table.name),
            sheet=traces.redact(table.sheet),
            problem=traces.redact(table.problem),
            rows=table.rows,
            manifest=table.manifest,
        )
    drop.classes = {value: to for value, to in drop.classes.items() if not is_theirs(value)}
    Drop.objects.filter(pk=drop.pk).update(classes=drop.classes, problem="")
    if erased or packed:
        delete_files([*(item.file for item in erased if item.file), *packed])


def _erase_rows(
    table: DroppedTable, joined: Sequence[Cells], is_theirs: Callable[[str], bool]
) -> None:
    # Any table is full of short codes and numbers. They are names only in some columns.
    columns = table.columns or guess_columns(table.header, table.rows, [])
    naming = {columns.get(name) for name in ("key", "patient", "case")}
    table.rows = [
        row
        for row in table.rows
        if row not in joined
        and not any(is_theirs(cell) for at, cell in enumerate(row) if len(cell) > 3 or at in naming)
    ]
    if table.manifest:
        table.manifest = [
            row
            for row in table.manifest
            if not any(is_theirs(row[name]) for name in ("case", "patient", "file"))
        ]

"""The choices that the user makes about a drop. Each is saved at once, and can be sent twice."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

from django.db import transaction

from cases.dropping.diagnoses import Mapped
from cases.dropping.lifetime import delete_files, lock_open
from cases.dropping.planning import OF_THE_CASE, Plan
from cases.dropping.proposals import sheets
from cases.dropping.proposals.levels import MEANINGS
from cases.importing.classes import MAX_LENGTHS
from cases.models import Arrival, Drop, DroppedFile, Shown
from common.errors import Refusal
from common.limits import MAX_CLASSES
from common.text import fold, plain_name, tidy

OUTDATED = "That choice is no longer offered. Reload the page."


@dataclass(frozen=True)
class Change:
    action: str
    key: str = ""
    value: str = ""
    files: frozenset[int] = frozenset()


def apply_change(drop: Drop, change: Change) -> None:
    if change.action not in _ACTIONS:
        raise Refusal(OUTDATED)
    plan = Plan(drop)  # outside the transaction, since it takes a while
    with transaction.atomic():
        lock_open(drop)
        _ACTIONS[change.action](plan, change)
        drop.problem = ""
        drop.save()


def _name(text: str, what: str) -> str:
    name = plain_name(tidy(text))
    if len(name) > MAX_LENGTHS[what]:
        raise Refusal(f"A {what} can have {MAX_LENGTHS[what]} characters.")
    return name


def _set(plan: Plan, change: Change) -> None:
    """Set a field of some files. What describes a case is set for all of its files."""
    field, ids = change.key, set(change.files)
    if not (field in MAX_LENGTHS or (field == "shown" and change.value in Shown.values)):
        raise Refusal(OUTDATED)
    value = change.value if field == "shown" else _name(change.value, field)
    for items in plan.cases.values() if field in OF_THE_CASE else ():
        own = {item.file.pk for item in items if item.file}
        if own & change.files:
            ids |= own
    by_edits: dict[str, list[DroppedFile]] = {}
    for file in plan.drop.files.filter(pk__in=ids).only("drop", "edits"):
        file.edits[field] = value
        if not value and field in ("case", "diagnosis"):
            del file.edits[field]  # back to what was proposed
        by_edits.setdefault(repr(file.edits), []).append(file)
    for files in by_edits.values():
        plan.drop.files.filter(pk__in=[file.pk for file in files]).update(edits=files[0].edits)


def _leave_out(plan: Plan, change: Change) -> None:
    plan.drop.files.filter(pk__in=change.files).update(left_out=bool(change.value))


def _forget_missing(plan: Plan, change: Change) -> None:
    delete_files(plan.drop.files.filter(state=Arrival.EXPECTED))


def _level(plan: Plan, change: Change) -> None:
    shape = next((each for each in plan.levels if change.key in [one.key for one in each]), None)
    if shape is None or change.value not in ("", *MEANINGS):
        raise Refusal(OUTDATED)
    for level in shape:
        # Two levels can make up a name, as "Doe" and "John" do, but not a diagnosis.
        if level.meaning == change.value and change.value in ("diagnosis", "subtype"):
            plan.drop.levels[level.key] = ""
    plan.drop.levels[change.key] = change.value


def _map(plan: Plan, change: Change) -> None:
    kind, _, label = change.value.partition(":")
    value, classes = _name(change.key, "diagnosis"), plan.diagnoses.classes
    if kind == "new":
        mapped = Mapped(value, is_new=True)
    elif kind in ("class", "subtype") and label in classes:
        is_new = label not in plan.diagnoses.stored
        mapped = Mapped(label, value if kind == "subtype" else "", is_new)
    elif kind == "out":
        mapped = Mapped()
    elif not kind:
        plan.drop.classes.pop(fold(value), None)
        return
    else:
        raise Refusal(OUTDATED)
    plan.drop.classes[fold(value)] = asdict(mapped)


def _make_classes(plan: Plan, change: Change) -> None:
    unmapped = plan.diagnoses.unmapped
    if len(plan.diagnoses.classes) + len(unmapped) > MAX_CLASSES:
        raise Refusal("A collection has at most nine classes. Map some diagnoses to others.")
    for value in unmapped:
        _map(plan, Change("map", value, "new"))


def _rename_class(plan: Plan, change: Change) -> None:
    if not (name := _name(change.value, "diagnosis")):
        raise Refusal("A class needs a name.")
    for value in plan.diagnoses.found:
        mapped = plan.diagnoses.mapped(value)
        if mapped and mapped.label == change.key and change.key in plan.diagnoses.new:
            plan.drop.classes[fold(value)] = asdict(Mapped(name, mapped.subtype, is_new=True))
    if fold(change.key) in plan.drop.positives:
        plan.drop.positives[fold(name)] = plan.drop.positives.pop(fold(change.key))


def _positive(plan: Plan, change: Change) -> None:
    if change.key not in plan.diagnoses.new:
        raise Refusal(OUTDATED)
    plan.drop.positives[fold(change.key)] = bool(change.value)


def _generate_names(plan: Plan, change: Change) -> None:
    plan.drop.generate_names = bool(change.value)


def _choose_table(plan: Plan, change: Change) -> None:
    for table in plan.tables:
        plan.drop.tables.filter(pk=table.pk).update(chosen=str(table.pk) == change.value)


def _remove_table(plan: Plan, change: Change) -> None:
    for table in plan.tables:
        if str(table.pk) == change.key:
            plan.drop.tables.filter(pk=table.pk).delete()


def _choose_columns(plan: Plan, change: Change) -> None:
    """Treat a manifest as any other spreadsheet."""
    if plan.join and plan.is_manifest:
        table = plan.join.table
        columns = sheets.guess_columns(table.header, table.rows, [*plan.proposals.values()])
        plan.drop.tables.filter(pk=table.pk).update(columns=columns, chosen=True)


def _column(plan: Plan, change: Change) -> None:
    join = plan.join
    positions = {str(at): at for at in range(len(join.table.header))} if join else {}
    is_known = change.key in (*sheets.KEYS, *sheets.HEADINGS) and change.value in ("", *positions)
    if not (join and is_known):
        raise Refusal(OUTDATED)
    columns = {name: at for name, at in join.columns.items() if name != change.key}
    if change.value:
        columns[change.key] = positions[change.value]
    plan.drop.tables.filter(pk=join.table.pk).update(columns=columns, chosen=True)


_ACTIONS: dict[str, Callable[[Plan, Change], None]] = {
    "set": _set,
    "leave_out": _leave_out,
    "forget_missing": _forget_missing,
    "level": _level,
    "map": _map,
    "make_classes": _make_classes,
    "rename_class": _rename_class,
    "positive": _positive,
    "generate_names": _generate_names,
    "choose_table": _choose_table,
    "remove_table": _remove_table,
    "choose_columns": _choose_columns,
    "column": _column,
}

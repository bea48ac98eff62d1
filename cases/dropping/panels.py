"""What the panels above and below a drop's grid show."""

from typing import Any

from cases.dropping.diagnoses import Diagnoses
from cases.dropping.planning import Plan
from cases.dropping.proposals.levels import MEANINGS
from cases.models import Arrival
from common.limits import MAX_CLASSES
from common.tables.reading import column_letter
from common.text import fold, listed
from jobs.models import Worker

NAMES = ("levels", "table", "classes", "summary")
MOST_DIAGNOSES = 60  # More are no diagnoses, but a level or a column that was chosen wrongly.
COLUMN_LABELS = {
    "key": "Names the file, case or patient",
    "second_key": "Together with",
    "diagnosis": "Diagnosis",
    "subtype": "Subtype",
    "patient": "Patient",
    "case": "Case",
    "shown": "Shown",
    "history": "History, with the question",
    "explanation": "Explanation, after the answer",
}


def context(plan: Plan) -> dict[str, Any]:
    diagnoses, imported = plan.diagnoses, plan.imported
    found = sorted(diagnoses.found, key=fold)
    cases = {fold(item["case"]): item for item in imported}
    stored = sum(bool(plan.names.stored_case(name)) for name in cases)
    said = {item["patient"] for item in cases.values()} - {""}
    generate = plan.generates_names
    patients = {plan.names.patient(name, generate) for name in said}
    fit = len(diagnoses.classes) + len(diagnoses.unmapped) <= MAX_CLASSES
    names = {fold(name): name for name in (*found[:MOST_DIAGNOSES], *diagnoses.classes)}
    unsent = [item.path or item["case"] for item in plan.extra if item.skipped and not item.file]
    previewing = sum(item.file.state == Arrival.ARRIVED for item in plan.items if item.file)
    return {
        "previewing": previewing,
        "stalled": previewing and not Worker.any_alive(),
        "plan": plan,
        "drop": plan.drop,
        "meanings": MEANINGS,
        "shapes": [
            [(level, " · ".join(level.distinct[:3])) for level in levels] for levels in plan.levels
        ],
        "columns": _columns(plan),
        "diagnoses": [
            (value, diagnoses.found[value], _choice(diagnoses, value))
            for value in found[:MOST_DIAGNOSES]
        ],
        "more_diagnoses": max(0, len(found) - MOST_DIAGNOSES),
        "diagnosis_names": sorted(names.values(), key=fold),
        "classes": diagnoses.classes,
        "new_classes": [*diagnoses.new.items()],
        "to_make": len(diagnoses.unmapped) if fit else 0,
        "obstacles": plan.obstacles,
        "to_correct": any(item.problem for item in imported),
        "overruled": sum(item.is_overruled for item in imported),
        "file_count": len({item.file.pk for item in imported if item.file}),
        "new_cases": len(cases) - stored,
        "stored_cases": stored,
        "patients": len({*map(fold, patients)}),
        "stored_patients": sum(map(plan.names.is_stored_patient, patients)),
        "without_patient": sum(not item["patient"] for item in cases.values()),
        "skipped": sum(bool(item.skipped) for item in plan.items) - len(plan.missing),
        "unsent_rows": unsent,
        "unsent_names": listed(unsent),
    }


def _choice(diagnoses: Diagnoses, value: str) -> dict[str, str]:
    if not (mapped := diagnoses.mapped(value)):
        return {"kind": ""}
    kind = "out" if not mapped.label else "subtype" if mapped.subtype else "class"
    return {"kind": kind, "label": mapped.label}


def _columns(plan: Plan) -> dict[str, Any]:
    if not (join := plan.join):
        return {}
    headings = [name or f"Column {column_letter(at)}" for at, name in enumerate(join.table.header)]
    fields = [(name, label, join.columns.get(name)) for name, label in COLUMN_LABELS.items()]
    return {"headings": [*enumerate(headings)], "fields": fields}

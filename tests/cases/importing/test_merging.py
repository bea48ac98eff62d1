"""An edit made in the app against a manifest that is uploaded again."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from cases.models import Case, Patient, Upload, UploadEntry
from common.tables.writing import csv_lines
from tests.cases.importing.manifest_files import as_form, picture
from tests.support.factories import make_collection, run_jobs

FIRST = {
    "diagnosis": "benign",
    "subtype": "hyperplastic",
    "patient": "P1",
    "explanation": "Round crypts\nand goblet cells",
    "microns_per_pixel": 1.5,
}
# For each field: the name in reports, two edits, and a change of the manifest.
VERSIONS = [
    (
        "diagnosis",
        {"diagnosis": "neoplastic", "subtype": "tubular"},
        {"diagnosis": "neoplastic", "subtype": "villous"},
        {"diagnosis": "benign", "subtype": "inflammatory"},
    ),
    ("diagnosis", {"subtype": "normal"}, {"subtype": None}, {"subtype": "inflammatory"}),
    ("patient", *({"patient": name} for name in ("P2", "P3", "P4"))),
    ("explanation", *({"explanation": text} for text in ("Dark", "", "Pale"))),
    ("pixel size", *({"microns_per_pixel": size} for size in (2.0, None, 3.0))),
]


class OneCase:
    def __init__(self, client, collection):
        self.client, self.collection = client, collection
        self.upload({"a.png": picture(0)}, file="a.png")
        self.url = f"/api/v1/cases/{Case.objects.get().pk}/"

    def upload(self, files=None, **cells):
        row = {"case": "a"} | FIRST | cells
        manifest = "".join(csv_lines([list(row), list(row.values())])).encode()
        sent = as_form({"m.csv": manifest} | (files or {}))
        self.client.post(f"/api/v1/collections/{self.collection.pk}/uploads/", sent)
        run_jobs()
        return Upload.objects.first().entries.get().message

    def edit(self, **fields):
        reply = self.client.patch(self.url, fields | {"reason": "Reread"}, "application/json")
        assert reply.status_code == 200

    @property
    def stored(self):
        reply = self.client.get(self.url).json()
        return {name: reply[name] for name in FIRST}


@pytest.fixture
def case(instructor, client_of, monkeypatch):
    monkeypatch.setattr("cases.tasks.request_rebuild", lambda collection: None)
    monkeypatch.setattr("cases.editing.services.request_rebuild", lambda collection: None)
    monkeypatch.setattr("cases.importing.ingesting.isolated", lambda work, *given: work(*given))
    return OneCase(client_of(instructor), make_collection())


@pytest.mark.parametrize(("name", "edit", "second_edit", "changed"), VERSIONS)
def test_edits_stand_until_the_manifests_cell_changes(case, name, edit, second_edit, changed):
    for fields in (edit, second_edit):
        case.edit(**fields)
        assert case.upload() == f"Kept as edited in the app: {name}."
        assert case.stored == FIRST | fields
    assert case.upload(**changed).startswith("Changed: ")
    assert case.stored == FIRST | changed
    assert "Kept" not in case.upload()
    assert case.stored == FIRST


def test_one_row_can_change_one_field_and_leave_another(case):
    case.edit(explanation="Dark")
    assert case.upload(patient="P9") == "Changed: patient. Kept as edited in the app: explanation."


def test_an_empty_cell_or_an_undone_edit_is_not_reported_and_forgets_nothing(case):
    case.edit(explanation="Dark", patient="P2", diagnosis="neoplastic")
    case.edit(patient="p1")
    assert case.upload(explanation="", subtype="") == "Kept as edited in the app: diagnosis."
    assert case.upload() == "Kept as edited in the app: diagnosis, explanation."


def test_a_manifest_that_caught_up_with_an_edit_does_not_undo_the_next(case):
    case.edit(explanation="Dark")
    assert case.upload(explanation="Dark") == ""
    case.edit(explanation="Darker")
    case.upload(explanation="Dark")
    case.upload()
    assert case.stored["explanation"] == "Darker"


def test_a_refused_row_forgets_no_edit(case):
    case.edit(explanation="Dark")
    Patient.objects.update(reserved=True)
    assert "reserved" in case.upload(explanation="Pale", patient="P2")
    assert "Kept" in case.upload()


def test_the_replaced_text_is_not_stored(case):
    case.edit(patient="P2", explanation="Dark")
    stored = str(Case.objects.values().get()).lower()
    assert "p1" not in stored
    assert "crypts" not in stored


def test_edits_made_in_release_1_are_read_from_its_logs(case):
    villous = {"diagnosis": "neoplastic", "subtype": "villous"}
    case.edit(subtype="normal")
    case.upload(subtype="inflammatory")
    case.edit(diagnosis="neoplastic", subtype="tubular")
    case.upload(subtype="inflammatory")
    UploadEntry.objects.filter(message__startswith="Kept").update(
        message="The diagnosis corrected on the case's page was kept."
    )
    case.edit(**villous)
    case.upload(**villous)
    case.edit(subtype="serrated", patient="P2")
    remembered = Case.objects.get().overridden
    assert len(remembered["diagnosis"]) == 2
    Case.objects.update(overridden={})
    migration = import_module("cases.migrations.0004_overridden")
    migration.remember_earlier_edits(apps, connection.schema_editor())
    assert Case.objects.get().overridden == remembered

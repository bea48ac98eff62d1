"""Large writes leave the database to others between their batches, and store what the ORM would."""

import pytest
from django.db import connection

from cases.importing.manifests import ManifestRow
from cases.importing.staging import stage_import
from cases.models import Media
from jobs import batches
from jobs.models import Job
from jobs.running import run_next
from tests.support.factories import make_collection


def test_a_column_is_updated_row_by_row_across_statements(db, monkeypatch):
    monkeypatch.setattr(batches, "_CASES_IN_UPDATE", 2)
    untouched, *ids = make_collection(4).media.values_list("pk", flat=True)
    masks = {pk: {"field": "100% 'é'", "boxes": [[pk, 0.5]]} for pk in ids}
    batches.update_column(Media, "pending_mask", masks)
    assert dict(Media.objects.values_list("pk", "pending_mask")) == masks | {untouched: None}


@pytest.mark.django_db(transaction=True)
def test_a_manifest_of_known_cases_pauses_between_its_rows(monkeypatch):
    collection, changed = make_collection(12), []

    def pause(seconds):
        assert not connection.in_atomic_block
        changed.append(collection.cases.filter(explanation="Why.").count())

    monkeypatch.setattr(batches, "give_way", pause)
    cases = collection.cases.values_list("name", "patient__pseudonym", "label__name")
    rows = [ManifestRow(1, name, "", *rest, explanation="Why.") for name, *rest in cases]
    stage_import(collection, "again.csv", rows, locate=None)
    assert run_next(Job.objects.filter(kind="import"))
    assert changed == [10, 12]

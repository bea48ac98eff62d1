import hashlib
from collections import defaultdict
from datetime import datetime
from itertools import zip_longest
from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from common.text import fold


def remember_earlier_edits(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Work out from the logs what manifests had said of diagnoses and pseudonyms."""
    Case, Correction, UploadEntry = (
        apps.get_model("cases", name) for name in ("Case", "Correction", "UploadEntry")
    )
    entries = UploadEntry.objects.filter(outcome__in=("imported", "updated", "unchanged"))
    pseudonyms = dict(entries.order_by("pk").values_list("case", "patient"))
    agreeing = entries.exclude(outcome="imported").exclude(message__contains="was kept")
    agreed_at = defaultdict(list)
    for case_id, moment in agreeing.values_list("case", "upload__created_at"):
        agreed_at[case_id].append(moment)
    corrections = defaultdict(list)
    for change in Correction.objects.order_by("pk"):
        corrections[change.case_id].append(change)

    for pk, pseudonym in list(Case.objects.values_list("pk", "patient__pseudonym")):
        overridden: dict[str, Any] = {}
        listed = fold(pseudonyms.get(pk, pseudonym))
        if listed != fold(pseudonym):
            overridden["patient"] = [[hashlib.sha256(listed.encode()).hexdigest()]]
        if known := listed_diagnoses(corrections[pk], agreed_at[pk]):
            overridden["diagnosis"] = known
        if overridden:
            Case.objects.filter(pk=pk).update(overridden=overridden)
    if schema_editor.connection.vendor == "postgresql":
        # A restore migrates in one transaction, where pending checks forbid altering the table.
        schema_editor.connection.check_constraints()


def listed_diagnoses(corrections: list[Any], agreed_at: list[datetime]) -> list[list[int | None]]:
    """Return the diagnosis that a manifest last set, if edited since, and those it agreed with."""
    known: list[list[int | None]] = []
    for change, following in zip_longest(corrections, corrections[1:]):
        if change.from_manifest:
            known = []
            continue
        known = known or [[change.old_label_id, change.old_subtype_id]]
        later = [moment for moment in agreed_at if moment > change.created_at]
        if later and (following is None or min(later) < following.created_at):
            known.append([change.new_label_id, change.new_subtype_id])
    return known


class Migration(migrations.Migration):
    dependencies = [("cases", "0003_user_name_key")]

    operations = [
        migrations.AddField(
            model_name="case",
            name="overridden",
            field=models.JSONField(blank=True, default=dict, editable=False),
        ),
        migrations.RunPython(remember_earlier_edits, migrations.RunPython.noop),
    ]

"""Rating files that wait to be previewed and confirmed."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from cases.models import Collection, Patient
from common.errors import Conflict
from common.tables.reading import Row, Table
from common.text import fold, tidy
from ratings.importing.mentions import Mentions
from ratings.importing.previews import Preview, catalogue_of, preview_ratings, rating_tables
from ratings.importing.storing import store_ratings
from ratings.layouts.catalogue import MARKS
from ratings.layouts.layout import Choices
from ratings.models import RatingImport, RatingUpload

KEPT_FOR = timedelta(days=7)


def waiting_uploads() -> QuerySet[RatingUpload]:
    recent = RatingUpload.objects.filter(created_at__gt=timezone.now() - KEPT_FOR)
    return recent.select_related("collection").order_by("-pk")


def receive_ratings(collection: Collection, data: bytes, name: str) -> RatingUpload:
    """Store an upload's cells, but not the file, which may hold IP addresses and locations."""
    name = tidy(name)
    sheets = [
        [
            table.sheet,
            [[row.number, row.cells] for row in table.rows],
            table.uncalculated,
            table.hidden_sheets,
        ]
        for table in rating_tables(collection, data, name)
    ]
    RatingUpload.objects.filter(created_at__lte=timezone.now() - KEPT_FOR).delete()
    return RatingUpload.objects.create(collection=collection, name=name, sheets=sheets)


def choices_of(upload: RatingUpload) -> Choices:
    return Choices(**upload.choices)


def sheet_names(upload: RatingUpload) -> list[str]:
    return [sheet for sheet, *_ in upload.sheets if sheet]


def preview_upload(upload: RatingUpload, choices: Choices | None = None) -> Preview:
    """Preview an upload, and save any new choices unless they are refused."""
    if not choices:
        _forget_lost_meanings(upload)
    preview = preview_ratings(upload.collection, _tables(upload), choices or choices_of(upload))
    if choices:
        upload.choices = asdict(choices)
        RatingUpload.objects.filter(pk=upload.pk).update(choices=upload.choices)
    return preview


def confirm_upload(upload: RatingUpload, preview: Preview, user: User) -> RatingImport | None:
    def use_up() -> None:
        if not discard_upload(upload):
            raise Conflict("That file has just been imported or discarded.")

    return store_ratings(upload.collection, preview, user, on_switch=use_up)


def uploads_naming(patient: Patient, known: Mapping[int, bool]) -> dict[int, bool]:
    """Say of each unconfirmed file, by id, whether it names the patient or their cases.

    Reading one can take many seconds, so those that are `known` are not read again.
    """
    uploads = RatingUpload.objects.filter(collection=patient.collection).exclude(pk__in=list(known))
    if not uploads.exists():
        return dict(known)
    cases = patient.cases.values_list("name", flat=True)
    mentions = Mentions(patient.pseudonym, cases, catalogue_of(patient.collection, Choices()))
    return dict(known) | {
        upload.pk: mentions.in_file(_tables(upload), choices_of(upload))
        for upload in uploads.iterator(chunk_size=1)
    }


def discard_upload(upload: RatingUpload) -> bool:
    """Delete the upload, and return whether it was still there."""
    return bool(RatingUpload.objects.filter(pk=upload.pk).delete()[0])


def _forget_lost_meanings(upload: RatingUpload) -> None:
    """Unsettle the values whose class or subtype has since been renamed or removed."""
    if values := upload.choices.get("values"):
        catalogue = catalogue_of(upload.collection, Choices())
        upload.choices["values"] = {
            value: name
            for value, name in values.items()
            if not name or fold(name) in MARKS or catalogue.spelt_out(name)
        }


def _tables(upload: RatingUpload) -> list[Table]:
    # Uploads stored by release 1 list neither formulas nor hidden sheets.
    return [
        Table(upload.name, sheet, tuple(Row(n, tuple(cs), len(cs)) for n, cs in rows), *unread)
        for sheet, rows, *unread in upload.sheets
    ]

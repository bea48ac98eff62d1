from collections.abc import Iterable, Sequence

from django.db.models import Case, Count, Q, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.audit.recording import exported
from cases.access import managed, managed_collection
from cases.dropping.lifetime import KEPT_FOR, current_drops
from cases.importing.uploads import outcome_counts
from cases.models import Arrival, DropState, Media, Outcome, Upload
from common.limits import MAX_DROP_FILES
from common.web.pages import csv_download, paginate

LEFT_OUT = (Outcome.FAILED, Outcome.DUPLICATE)
MANIFEST_HEADER = (
    *("case", "file", "patient", "diagnosis", "subtype", "explanation", "microns_per_pixel"),
    *("history", "shown"),
)


@require_safe
def uploads(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    earlier = collection.uploads.select_related("user").annotate(
        rows=Count("entries"), left_out=Count("entries", filter=Q(entries__outcome__in=LEFT_OUT))
    )
    unfinished = current_drops().filter(collection=collection).exclude(state=DropState.DONE)
    context = {
        "collection": collection,
        "drops": unfinished.select_related("user").annotate(
            file_count=Count("files"),
            missing=Count("files", filter=Q(files__state=Arrival.EXPECTED)),
        ),
        "has_cases": collection.cases.exists(),
        "page": paginate(request, earlier.order_by("-pk"), 20),
        "max_files": MAX_DROP_FILES,
        "kept_days": KEPT_FOR.days,
    }
    return render(request, "cases/uploads.html", context)


def upload(request: HttpRequest, upload_id: int) -> HttpResponse:
    found = managed(request, Upload.objects.select_related("collection", "job"), upload_id)
    problems_first = Case(When(outcome__in=LEFT_OUT, then=0), default=1)
    context = {
        "collection": found.collection,
        "upload": found,
        "counts": outcome_counts(found),
        "has_drafts": found.collection.media.filter(
            draft=True, key__in=found.entries.values("key")
        ).exists(),
        "drop": current_drops().filter(upload=found, state=DropState.OPEN).first(),
        "page": paginate(request, found.entries.defer("details").order_by(problems_first, "pk")),
    }
    return render(request, "cases/upload.html", context)


def manifest_template(request: HttpRequest, collection_id: int) -> HttpResponse:
    names = [label.name for label in managed_collection(request, collection_id).labels.all()]
    examples = [
        (f"case-{number}", f"clip-{number}.mp4", f"P{number:03}", name, "", "", "", "", "")
        for number, name in enumerate(names or ["benign", "neoplastic"], 1)
    ]
    return csv_download([MANIFEST_HEADER, *examples], "manifest.csv")


def present_manifest(request: HttpRequest, collection_id: int) -> HttpResponse:
    """The stored cases as a manifest, which updates them when it is edited and dropped."""
    collection = managed_collection(request, collection_id)
    cases = collection.cases.defer("features").order_by("name")
    rows = [
        (
            case.name,
            media.name if media else "",
            case.patient.pseudonym,
            case.label.name,
            case.subtype.name if case.subtype else "",
            case.explanation,
            media.pixel_size if media else case.microns_per_pixel,
            case.history,
            media.shown if media else "",
        )
        for case in cases.select_related("patient", "label", "subtype").prefetch_related("media")
        for media in _named_files(case.media.all())
    ]
    file = csv_download([MANIFEST_HEADER, *rows], "manifest.csv")
    return exported(file, "manifest", collection)


def _named_files(files: Iterable[Media]) -> Sequence[Media | None]:
    named: Sequence[Media | None] = [media for media in files if media.name]
    return named or [None]

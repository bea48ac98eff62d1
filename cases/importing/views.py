from django.conf import settings
from django.db.models import Case, Count, Q, When
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.access import current_user
from cases.access import managed, managed_collection
from cases.importing.uploads import outcome_counts, receive_upload
from cases.models import Outcome, Upload
from common.limits import MAX_UPLOAD_BYTES
from common.web.forms import form_errors, posted
from common.web.pages import csv_download, paginate

LEFT_OUT = (Outcome.FAILED, Outcome.DUPLICATE)


def uploads(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    form = Form(posted(request))
    if form.is_valid():
        with form_errors(form):
            files = request.FILES.getlist("files")
            return redirect(receive_upload(collection, files, current_user(request)))
    earlier = collection.uploads.select_related("user").annotate(
        rows=Count("entries"), left_out=Count("entries", filter=Q(entries__outcome__in=LEFT_OUT))
    )
    context = {
        "collection": collection,
        "form": form,
        "page": paginate(request, earlier.order_by("-pk"), 20),
        "max_bytes": MAX_UPLOAD_BYTES,
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render(request, "cases/uploads.html", context)


def upload(request: HttpRequest, upload_id: int) -> HttpResponse:
    found = managed(request, Upload.objects.select_related("collection", "job"), upload_id)
    problems_first = Case(When(outcome__in=LEFT_OUT, then=0), default=1)
    context = {
        "collection": found.collection,
        "upload": found,
        "counts": outcome_counts(found),
        "page": paginate(request, found.entries.defer("details").order_by(problems_first, "pk")),
    }
    return render(request, "cases/upload.html", context)


def manifest_template(request: HttpRequest, collection_id: int) -> HttpResponse:
    labels = managed_collection(request, collection_id).labels.all()
    header = ("case", "file", "patient", "diagnosis", "subtype", "explanation", "microns_per_pixel")
    examples = [
        (f"case-{number}", f"clip-{number}.mp4", f"P{number:03}", label.name, "", "", "")
        for number, label in enumerate(labels, 1)
    ]
    return csv_download([header, *examples], "manifest.csv")

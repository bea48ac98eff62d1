from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.access import current_user
from cases.access import managed, managed_collection
from common import limits
from common.errors import Refusal
from common.text import counted
from common.web.forms import form_errors, posted
from common.web.pages import csv_download, paginate
from difficulty.forms.ratings import LEVELS, ChoicesForm, ExpertiseForm, RatingFileForm
from difficulty.models import RatingImport, Reader
from difficulty.services import rating_uploads
from difficulty.services.rating_exports import rating_rows, template_rows
from difficulty.services.rating_imports import set_expertise, undo_import
from difficulty.services.rating_lists import imports_of, readers_of


def ratings(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    form = RatingFileForm(posted(request), request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        with form_errors(form):
            data = file.read(limits.MAX_TABLE_BYTES + 1)
            return redirect(rating_uploads.receive_ratings(collection, data, file.name))
    context = {
        "collection": collection,
        "form": form,
        "waiting": rating_uploads.waiting_uploads().filter(collection=collection)[:10],
        "page": paginate(request, imports_of(collection), 10),
        "readers": readers_of(collection)[:20],
        "reader_count": collection.readers.count(),
        "levels": LEVELS,
    }
    return render(request, "difficulty/ratings.html", context)


def readers(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    page = paginate(request, readers_of(collection))
    context = {"collection": collection, "page": page, "levels": LEVELS}
    return render(request, "difficulty/readers.html", context)


def preview(request: HttpRequest, collection_id: int, upload_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    back = redirect("difficulty:ratings", collection.pk)
    upload = rating_uploads.waiting_uploads().filter(collection=collection, pk=upload_id).first()
    if not upload:  # a second click on Import, or the browser's Back button
        messages.info(request, "That file has already been imported or discarded.")
        return back
    if "discard" in request.POST:
        rating_uploads.discard_upload(upload)
        return back
    found, choices = rating_uploads.preview_upload(upload), rating_uploads.choices_of(upload)
    form = ChoicesForm(posted(request), found, choices, rating_uploads.sheet_names(upload))
    if form.is_valid():
        with form_errors(form):
            if "confirm" in request.POST and not form.changes():
                record = rating_uploads.confirm_upload(upload, found, current_user(request))
                done = f"Imported {counted(found.count, 'rating')} from {upload.name}."
                messages.success(request, done if record else "These ratings are already here.")
                return back
            rating_uploads.preview_upload(upload, form.corrected())
            if "confirm" in request.POST:
                messages.info(request, "Your changes are in the preview. Check it, then import.")
            return redirect(upload)
    context = {"collection": collection, "upload": upload, "preview": found, "form": form}
    return render(request, "difficulty/rating_preview.html", context)


@require_POST
def undo(request: HttpRequest, import_id: int) -> HttpResponse:
    record = managed(request, RatingImport.objects.all(), import_id)
    undo_import(record)
    messages.success(request, f"The import of {record.name} is undone.")
    return redirect("difficulty:ratings", record.collection_id)


@require_POST
def expertise(request: HttpRequest, reader_id: int) -> HttpResponse:
    reader = managed(request, Reader.objects.all(), reader_id)
    form = ExpertiseForm(request.POST)
    if not form.is_valid():
        raise Refusal("Choose expert, non-expert or not stated.")
    set_expertise(reader, form.cleaned_data["expertise"])
    if request.headers.get("HX-Request"):
        return HttpResponse("Saved")
    return redirect("difficulty:readers", reader.collection_id)


def template(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    return csv_download(template_rows(collection), f"{collection.name}-ratings-template.csv")


def export(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    return csv_download(rating_rows(collection), f"{collection.name}-ratings.csv")

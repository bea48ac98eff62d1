from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from accounts.access import current_user
from accounts.audit.recording import exported
from cases.access import managed, managed_collection
from common import limits
from common.errors import Refusal
from common.text import counted
from common.web.forms import form_errors, posted
from common.web.pages import csv_download, paginate
from ratings.forms import LEVELS, ChoicesForm, ExpertiseForm, RatingFileForm, ReaderNameForm
from ratings.importing import uploads
from ratings.importing.storing import rename_reader, set_expertise, undo_import
from ratings.lists import imports_of, rating_rows, readers_of, template_rows, with_totals
from ratings.models import RatingImport, Reader


def ratings(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    form = RatingFileForm(posted(request), request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        with form_errors(form):
            data = file.read(limits.MAX_TABLE_BYTES + 1)
            return redirect(uploads.receive_ratings(collection, data, file.name))
    everyone = readers_of(collection)
    context = {
        "collection": collection,
        "form": form,
        "waiting": uploads.waiting_uploads().filter(collection=collection).defer("sheets")[:10],
        "page": paginate(request, imports_of(collection), 10),
        "readers": with_totals(everyone[:20]),
        "reader_count": len(everyone),
        "levels": LEVELS,
    }
    return render(request, "ratings/ratings.html", context)


def readers(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    page = paginate(request, readers_of(collection))
    context = {
        "collection": collection,
        "page": page,
        "readers": with_totals(page),
        "levels": LEVELS,
    }
    return render(request, "ratings/readers.html", context)


def preview(request: HttpRequest, collection_id: int, upload_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    back = redirect("ratings:ratings", collection.pk)
    upload = uploads.waiting_uploads().filter(collection=collection, pk=upload_id).first()
    if not upload:  # a second click on Import, or the browser's Back button
        messages.info(request, "That file has already been imported or discarded.")
        return back
    if "discard" in request.POST:
        uploads.discard_upload(upload)
        return back
    found, choices = uploads.preview_upload(upload), uploads.choices_of(upload)
    form = ChoicesForm(posted(request), found, choices, uploads.sheet_names(upload))
    if form.is_valid():
        with form_errors(form):
            if "confirm" in request.POST and not form.changes():
                record = uploads.confirm_upload(upload, found, current_user(request))
                done = f"Imported {counted(found.count, 'rating')} from {upload.name}."
                messages.success(request, done if record else "These ratings are already here.")
                return back
            uploads.preview_upload(upload, form.corrected())
            if "confirm" in request.POST:
                messages.info(request, "Your changes are in the preview. Check it, then import.")
            return redirect(upload)
    context = {"collection": collection, "upload": upload, "preview": found, "form": form}
    return render(request, "ratings/preview.html", context)


@require_POST
def undo(request: HttpRequest, import_id: int) -> HttpResponse:
    record = managed(request, RatingImport.objects.all(), import_id)
    undo_import(record)
    messages.success(request, f"The import of {record.name} is undone.")
    return redirect("ratings:ratings", record.collection_id)


@require_POST
def expertise(request: HttpRequest, reader_id: int) -> HttpResponse:
    reader = managed(request, Reader.objects.select_related("collection"), reader_id)
    form = ExpertiseForm(request.POST)
    if not form.is_valid():
        raise Refusal("Choose expert, non-expert or not stated.")
    set_expertise(reader, form.cleaned_data["expertise"])
    if request.headers.get("HX-Request"):
        return HttpResponse("Saved")
    return redirect("ratings:readers", reader.collection_id)


@require_POST
def rename(request: HttpRequest, reader_id: int) -> HttpResponse:
    reader = managed(request, Reader.objects.select_related("collection"), reader_id)
    form = ReaderNameForm(request.POST)
    if form.is_valid():
        with form_errors(form):
            rename_reader(reader, name := form.cleaned_data["name"])
            messages.success(request, f"{reader.name} is now called {name}.")
    for errors in form.errors.values():
        messages.error(request, f"{reader.name} was not renamed. {errors[0]}")
    back = request.POST.get("next", "")
    if back.startswith("/") and url_has_allowed_host_and_scheme(back, None):
        return HttpResponseRedirect(back)
    return redirect("ratings:readers", reader.collection_id)


def template(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    file = csv_download(template_rows(collection), f"{collection.name}-ratings-template.csv")
    return exported(file, "template for ratings", collection)


def export(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    file = csv_download(rating_rows(collection), f"{collection.name}-ratings.csv")
    return exported(file, "ratings", collection)

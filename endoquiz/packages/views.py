from pathlib import Path

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from accounts.access import current_user, instructor_required
from accounts.audit.recording import exported
from cases.access import managed_collection
from common.errors import Refusal
from common.files import scratch_folder
from common.limits import MAX_UPLOAD_BYTES
from common.web.files import uploaded_path
from common.web.forms import form_errors, posted
from common.web.pages import as_attachment
from endoquiz.packages.exporting import Export
from endoquiz.packages.importing import import_package


class ImportForm(forms.Form):
    file = forms.FileField(
        label="The package",
        widget=forms.FileInput({"accept": ".zip", "data-max-bytes": MAX_UPLOAD_BYTES}),
        help_text="A zip from the Share page of a collection, on any installation.",
    )
    name = forms.CharField(
        max_length=100, required=False, help_text="Leave it empty to keep the collection's own."
    )
    open_to_all = forms.BooleanField(
        label="Open it to everyone who is signed in",
        required=False,
        help_text="Otherwise trainees see it once you assign it to their course.",
    )


def share(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    context: dict[str, object] = {"collection": collection}
    try:
        export = Export(collection)
    except Refusal as refusal:
        context["problem"] = str(refusal)
    else:
        context |= {"export": export, "too_large_to_upload": export.size > MAX_UPLOAD_BYTES}
    return render(request, "packages/share.html", context)


@require_GET
def download(request: HttpRequest, collection_id: int) -> HttpResponseBase:
    collection = managed_collection(request, collection_id)
    try:
        export = Export(collection)
    except Refusal:
        return redirect("share_collection", collection.pk)  # which says why
    response = StreamingHttpResponse(export.chunks(), content_type="application/zip")
    response["X-Accel-Buffering"] = "no"  # nginx would spool it to its own disk
    file = as_attachment(response, f"{collection.name}.zip")
    return exported(file, "package", collection)


@instructor_required
def receive(request: HttpRequest) -> HttpResponse:
    form = ImportForm(posted(request), request.FILES or None)
    if form.is_valid():
        given = form.cleaned_data
        with form_errors(form), scratch_folder(Path(settings.FILE_UPLOAD_TEMP_DIR)) as scratch:
            collection, upload, _, notes = import_package(
                uploaded_path(given["file"], scratch / "package.zip"),
                given["name"],
                current_user(request),
                restricted=not given["open_to_all"],
            )
            following = " Its files are being prepared." if upload else ""
            messages.success(request, f"The collection is created.{following}")
            for note in notes:
                messages.warning(request, note)
            return redirect(upload or collection)
    return render(request, "packages/import.html", {"form": form})

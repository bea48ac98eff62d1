from django.contrib import messages
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.access import current_user
from accounts.audit.recording import Kind, record
from cases.access import managed_case, managed_collection, managed_file, managed_media
from cases.editing import files
from cases.editing.converting import latest_trim, request_trim
from cases.editing.forms import CaseForm, FileForm, KeyFrameForm, TrimForm
from cases.editing.services import edit_case, lock_case, lock_media, set_key_frame
from cases.models import Case, Media, Shown, Subtype
from common.errors import Refusal
from common.web.files import send_file
from common.web.forms import form_errors
from common.web.pages import as_attachment, paginate

_HAS_DRAFT = Exists(Media.objects.filter(case=OuterRef("pk"), draft=True))
FILTERS = {
    "": ("All in use", Q(retired=False)),
    "drafts": ("With drafts", Q(_HAS_DRAFT, retired=False)),
    "positive": ("Must not be missed", Q(retired=False, label__positive=True)),
    "negative": ("The other classes", Q(retired=False, label__positive=False)),
    "unexplained": ("No explanation yet", Q(retired=False, explanation="")),
    "reserved": ("Reserved for exams", Q(retired=False, patient__reserved=True)),
    "retired": ("Retired", Q(retired=True)),
}


def cases(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    text, shown = request.GET.get("q", "").strip(), request.GET.get("show", "")
    labels = {str(label.pk): label for label in collection.labels.all()}
    named = Q(name__icontains=text) | Q(alias__icontains=text)
    found = (
        collection.cases.filter(FILTERS.get(shown, FILTERS[""])[1])
        .filter(named | Q(patient__pseudonym__icontains=text))
        .select_related("patient", "label", "subtype")
        .prefetch_related("media")
        .annotate(has_draft=_HAS_DRAFT)
        .defer("features")
        .order_by("name")
    )
    if diagnosis := labels.get(request.GET.get("diagnosis", "")):
        found = found.filter(label=diagnosis)
    context = {
        "collection": collection,
        "page": paginate(request, found),
        "labels": labels.values(),
        "diagnosis": diagnosis,
        "filters": [(key, title) for key, (title, _) in FILTERS.items()],
        "shown": shown,
    }
    return render(request, "cases/cases.html", context)


def case(request: HttpRequest, case_id: int) -> HttpResponse:
    found = managed_case(request, case_id)
    media = _file_on_page(request, found)
    if not media and _file_id(request) and (request.method == "GET" or "trim" in request.POST):
        messages.warning(request, "That file has been removed.")
        return redirect(found)
    form = CaseForm(None, found, media)
    trim = TrimForm(None, media, initial=latest_trim(media)) if media else None
    if "trim" in request.POST and media:
        trim = TrimForm(request.POST, media)
        if trim.is_valid():
            with form_errors(trim):
                request_trim(media, **trim.cleaned_data)
                return _back_to(found, media)
    elif request.method == "POST":
        with transaction.atomic():
            lock_case(found)
            media = _file_on_page(request, found)
            form = CaseForm(request.POST, found, media)
            if form.is_valid():
                with form_errors(form):
                    edit_case(found, current_user(request), media=media, **form.changes)
        if form.is_valid():
            messages.success(request, "The case is saved.")
            return _back_to(found, media)
        media = media or found.cover
    ordered = files.files_in_order(list(found.media.all()))
    alike = [None, *(each for each in ordered if media and each.shown == media.shown), None]
    at = alike.index(media) if media and media in alike else 0
    context = {
        "collection": found.collection,
        "case": found,
        "media": media,
        "files": ordered,
        "earlier": alike[at - 1],
        "later": alike[at + 1],
        "is_askable": any(map(files.is_asked, ordered)),
        "shown_choices": Shown.choices,
        "form": form,
        "trim": trim,
        "subtypes": Subtype.objects.filter(label__collection=found.collection),
        "corrections": found.corrections.select_related(
            "old_label", "new_label", "old_subtype", "new_subtype", "user"
        ),
    }
    return render(request, "cases/case.html", context)


def _file_id(request: HttpRequest) -> str:
    # A form names its file, since another may have become the first while the page was open.
    return request.POST.get("file") or request.GET.get("file", "")


def _file_on_page(request: HttpRequest, case: Case) -> Media | None:
    if not (wanted := _file_id(request)):
        return case.cover
    return next((media for media in case.media.all() if str(media.pk) == wanted), None)


def _back_to(case: Case, media: Media | None) -> HttpResponse:
    which = f"?file={media.pk}" if media and media != case.cover else ""
    return redirect(case.get_absolute_url() + which)


@require_POST
def edit_file(request: HttpRequest, media_id: int) -> HttpResponse:
    media, form = managed_file(request, media_id), FileForm(request.POST)
    if not form.is_valid():
        raise Refusal("Nothing was changed. Open the case again.")
    asked = form.cleaned_data
    try:
        if asked["shown"]:
            files.set_shown(media, asked["shown"])
        if other_id := asked["before"] or asked["after"]:
            files.swap(media, other_id, earlier=bool(asked["before"]))
        if asked["draft"]:
            files.withdraw(media)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return _back_to(media.case, media)


@require_POST
def key_frame(request: HttpRequest, media_id: int) -> HttpResponse:
    media = managed_file(request, media_id)
    with transaction.atomic():
        lock_media(media)  # a trim moves the times
        form = KeyFrameForm(request.POST, media)
        if not form.is_valid():
            raise Refusal(str(form.errors["key_time"][0]))
        set_key_frame(media, form.cleaned_data["key_time"])
    return HttpResponse(status=204)


@require_POST
def retire(request: HttpRequest, case_id: int) -> HttpResponse:
    found = managed_case(request, case_id)
    edit_case(found, current_user(request), retired="restore" not in request.POST)
    return redirect(found)


def poster(request: HttpRequest, case_id: int) -> HttpResponseBase:
    return send_file(request, managed_media(request, case_id).poster_path)


def original(request: HttpRequest, case_id: int) -> HttpResponseBase:
    media = managed_media(request, case_id)
    response = send_file(request, media.original_path)
    if request.method != "HEAD" and response.status_code < 300:
        record(
            Kind.ORIGINAL_DOWNLOADED,
            f"file {media.pk}",
            collection=media.collection,
            case=media.case,
            repeats="ignored" if "Range" in request.headers else "listed",  # a download in parts
        )
    return as_attachment(response, media.case.name + media.original_path.suffix)

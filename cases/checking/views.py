"""The contact sheet, from which drafts are published, and the mask editor."""

from itertools import groupby
from operator import attrgetter

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from cases.access import managed_collection, managed_file
from cases.checking.batches import Batch, shape_groups
from cases.checking.forms import MaskForm
from cases.checking.masking import change_masks
from cases.checking.publishing import publish, stamp, unpublish
from cases.editing.converting import is_masking, request_masking
from cases.models import Collection, Kind
from common.errors import Refusal
from common.files import write_atomically
from common.text import counted, quoted
from common.web.files import send_file
from common.web.forms import form_errors, posted
from common.web.pages import paginate
from jobs.isolation import isolated

CASES_ON_A_SHEET = 200
SHAPES_OFFERED = 4


def check(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    batch = _batch(request, collection)
    if request.method == "POST":
        _act(request, batch)
        return redirect(request.get_full_path())
    waiting = batch.files.filter(pending_mask__isnull=False).count()
    context = {"batch": batch, "waiting": waiting, "masking": waiting and is_masking(collection)}
    if "HX-Request" in request.headers:
        if not context["masking"]:
            return HttpResponseClientRefresh()
        return render(request, "cases/checking/_waiting.html", context)
    cases = collection.cases.filter(pk__in=batch.files.values("case")).order_by("name")
    page = paginate(request, cases.values_list("pk", flat=True), CASES_ON_A_SHEET)
    files = batch.files.filter(case__in=list(page)).select_related("case__label")
    files = files.defer("case__features").order_by("case__name", "position", "pk")
    rows = []
    for case, group in groupby(files, attrgetter("case")):
        own = list(group)
        rows.append((case, own, f"{case.pk}:{','.join(map(stamp, own))}"))
    sizes = batch.files.order_by("case__name", "position").only("width", "height", "collection")
    shapes = shape_groups(sizes)
    context |= {
        "collection": collection,
        "page": page,
        "several_shapes": len(shapes) > 1,
        "rows": rows,
        "unmasked": sum(media.is_unmasked for media in files),
        "shapes": shapes[:1] + [group for group in shapes[1:SHAPES_OFFERED] if len(group) > 1],
        "drafts": Batch(collection, False, batch.upload),
        "published": Batch(collection, True, batch.upload),
    }
    return render(request, "cases/checking/sheet.html", context)


def _batch(request: HttpRequest, collection: Collection) -> Batch:
    upload = request.GET.get("upload", "")
    if upload and not _is_id(upload):
        raise Http404
    found = get_object_or_404(collection.uploads, pk=upload) if upload else None
    return Batch(collection, request.GET.get("show") == "published", found)


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10


def _act(request: HttpRequest, batch: Batch) -> None:
    action = request.POST.get("action")
    if action == "retry":
        request_masking(batch.collection)
        return
    sent = request.POST.getlist("shown" if action == "publish-all" else "chosen")
    chosen = dict(value.partition(":")[::2] for value in sent)  # stamps by case
    if not chosen:
        messages.warning(request, "No case was ticked, so nothing was changed.")
    elif action == "unpublish":
        count = unpublish(batch.collection, [int(pk) for pk in chosen if _is_id(pk)])
        messages.success(request, f"Took {counted(count, 'case')} back to draft.")
    elif action in ("publish", "publish-all"):
        count, held_back = publish(batch.collection, set(",".join(chosen.values()).split(",")))
        if count:
            messages.success(request, f"Published {counted(count, 'case')}.")
        elif not held_back:
            messages.info(request, "None of these cases is a draft any longer.")
        if held_back:
            names = ", ".join(map(quoted, held_back[:5])) + ", …" * (len(held_back) > 5)
            messages.warning(
                request,
                f"{counted(len(held_back), 'case')} stayed in draft, as the page did not show "
                f"the newest mask or trim: {names}. Check again, then publish.",
            )


def mask(request: HttpRequest, media_id: int) -> HttpResponse:
    media = managed_file(request, media_id)
    collection = media.collection
    batch = Batch(collection, not media.draft, _batch(request, collection).upload)
    alone = collection.media.filter(pk=media.pk)
    scopes = {"file": alone, "alike": batch.shaped_like(media) | alone, "all": batch.files | alone}
    form = MaskForm(posted(request))
    # A tab that offered "all drafts" must not reach published files, nor the reverse.
    if form.is_valid() and request.POST.get("batch", batch.query) != batch.query:
        state = "taken back to draft" if media.draft else "published"
        form.add_error(None, f"This file has been {state} meanwhile. Check, and apply it again.")
    if form.is_valid():
        with form_errors(form):
            files = scopes[form.cleaned_data["scope"] or "file"]
            if count := change_masks(collection, files, form.cleaned_data["drawing"]):
                messages.success(request, f"The new mask is queued for {counted(count, 'file')}.")
            else:
                messages.info(request, "That changed no mask.")
            return redirect(batch)
    edit = getattr(form, "cleaned_data", {}).get("drawing")
    context = {
        "collection": collection,
        "media": media,
        "batch": batch,
        "form": form,
        "state": {"stored": media.newest_mask, "edit": edit and vars(edit)},
        "counts": {name: files.count() for name, files in scopes.items()},
        "scope": request.POST.get("scope") or request.GET.get("scope", "file"),
    }
    return render(request, "cases/checking/editor.html", context)


def survey(request: HttpRequest, media_id: int) -> HttpResponseBase:
    """Send all of a clip's playable frames in one picture. A still is its own survey."""
    media = managed_file(request, media_id)
    playable = media.playable_path
    if media.kind != Kind.VIDEO:
        return send_file(request, playable)
    if playable.is_file() and not media.survey_path.exists():  # made in advance only if masked
        from cases.media.survey import survey_jpeg

        write_atomically(media.survey_path, isolated(survey_jpeg, playable))
    return send_file(request, media.survey_path)


def unmasked(request: HttpRequest, media_id: int) -> HttpResponse:
    """Send the picture that a mask is drawn on. It is never stored."""
    from cases.media.survey import unmasked_jpeg

    media = managed_file(request, media_id)
    if not media.original_path.is_file():
        raise Refusal("The original is missing from the media folder. Restore a backup.")
    source = media.original_path, media.trim_start, media.trim_end, media.mask, media.survey_path
    return HttpResponse(isolated(unmasked_jpeg, *source), "image/jpeg")

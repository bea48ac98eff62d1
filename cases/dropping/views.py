from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.access import current_user
from accounts.audit.recording import exported
from cases.access import managed, managed_collection
from cases.dropping import panels, receiving
from cases.dropping.changes import Change, apply_change
from cases.dropping.finishing import planned_rows, start_import
from cases.dropping.lifetime import KEPT_FOR, current_drops, discard_drop
from cases.dropping.planning import Item, Plan
from cases.models import Drop, DropState, Shown
from common.errors import Refusal
from common.limits import MAX_DROP_FILES
from common.text import fold
from common.web.files import send_file
from common.web.pages import csv_download


def _drop(request: HttpRequest, drop_id: int) -> Drop:
    return managed(request, current_drops().select_related("collection"), drop_id)


@require_POST
def begin(request: HttpRequest, collection_id: int) -> HttpResponse:
    """Start a drop with the files listed, or resume the one that has some of them."""
    collection = managed_collection(request, collection_id)
    offered = _offered(request)
    with transaction.atomic():
        return _announce(receiving.drop_for(collection, current_user(request), offered), offered)


@require_POST
def add_files(request: HttpRequest, drop_id: int) -> HttpResponse:
    return _announce(_drop(request, drop_id), _offered(request))


def _offered(request: HttpRequest) -> list[receiving.Offered]:
    """Read `files`, which has a line for each: its size, a space, and its path."""
    lines = [line.partition(" ") for line in request.POST.get("files", "").split("\n")]
    if not all(size.isdecimal() and len(size) < 16 for size, _, _ in lines):
        raise Refusal("Choose a folder or some files.")
    return [receiving.Offered(path, int(size)) for size, _, path in lines]


def _announce(drop: Drop, offered: list[receiving.Offered]) -> HttpResponse:
    wanted = receiving.announce(drop, offered)
    places = {file.pk: number for number, file in wanted.items()}
    urls = {at: reverse("cases:dropped_file", args=[drop.pk, pk]) for pk, at in places.items()}
    return JsonResponse({"page": drop.get_absolute_url(), "wanted": urls})


def dropped_file(request: HttpRequest, drop_id: int, file_id: int) -> HttpResponseBase:
    """Send a file's thumbnail, or take its content as the whole body, which Django never spools."""
    file = get_object_or_404(_drop(request, drop_id).files, pk=file_id)
    if request.method != "POST":
        return send_file(request, file.thumbnail_path)
    receiving.receive(file, request.read)
    return HttpResponse(status=204)


def drop(request: HttpRequest, drop_id: int) -> HttpResponse:
    found = _drop(request, drop_id)
    if found.state != DropState.OPEN and found.upload:
        if request.headers.get("HX-Request"):
            return HttpResponse(headers={"HX-Redirect": found.upload.get_absolute_url()})
        return redirect(found.upload)
    if found.state == DropState.OPEN and request.headers.get("HX-Request"):
        return HttpResponse(headers={"HX-Refresh": "true"})
    context = {
        "collection": found.collection,
        "drop": found,
        "shown": Shown.choices,
        "max_files": MAX_DROP_FILES,
        "kept_days": KEPT_FOR.days,
    }
    page = "drop" if found.state == DropState.OPEN else "staging"
    return render(request, f"cases/dropping/{page}.html", context)


def plan(request: HttpRequest, drop_id: int) -> HttpResponse:
    """Apply a change, if one is posted, and say how the drop now stands."""
    found = _drop(request, drop_id)
    if found.state != DropState.OPEN:
        return JsonResponse({"closed": True})
    if request.method == "POST":
        ids = request.POST.get("files", "").split()
        said = {name: request.POST.get(name, "") for name in ("action", "key", "value")}
        files = frozenset(int(pk) for pk in ids if pk.isdecimal() and len(pk) < 16)
        apply_change(found, Change(**said, files=files))
    planned = Plan(found)
    context = panels.context(planned)
    return JsonResponse(
        {
            "files": [_tile(planned, item) for item in planned.items],
            "diagnoses": context["diagnosis_names"],
            "panels": {
                name: render_to_string(f"cases/dropping/_{name}.html", context)
                for name in panels.NAMES
            },
            "ready": not context["obstacles"],
            "busy": bool(context["previewing"]),
        }
    )


def _tile(planned: Plan, item: Item) -> dict[str, Any]:
    assert item.file
    file, diagnosis = item.file, item["diagnosis"]
    mapped = planned.diagnoses.mapped(diagnosis) if diagnosis else None
    mates = planned.cases.get(fold(item["case"]), [])
    is_shared = len(mates) > 1 and not item.skipped
    failure = f"Its import failed. {file.problem}" if file.problem and file.is_kept else ""
    return {
        "id": file.pk,
        "path": item.path,
        "state": file.state,
        "leftOut": file.left_out,
        "skipped": item.skipped,
        "problem": "" if item.skipped else item.problem or failure,
        "note": item.note,
        "overruled": item.is_overruled,
        "place": f"File {mates.index(item) + 1} of {len(mates)} in its case." if is_shared else "",
        "class": mapped.label if mapped else "",
        **{name: item[name] for name in ("diagnosis", "subtype", "patient", "case")},
        "shown": item["shown"] or Shown.QUESTION,
    }


def name_list(request: HttpRequest, drop_id: int) -> HttpResponse:
    """Which generated name stands for which folder: the one chance to keep that, elsewhere."""
    drop = _drop(request, drop_id)
    header = ("file", "patient", "case", "stored patient", "stored case")
    rows = [
        (item.path, item["patient"], item["case"], row.patient or row.case, row.case)
        for item, row in planned_rows(Plan(drop))
    ]
    file = csv_download([header, *rows], "names.csv")
    return exported(file, "names behind the pseudonyms", drop.collection)


@require_POST
def start(request: HttpRequest, drop_id: int) -> HttpResponse:
    found = _drop(request, drop_id)
    try:
        start_import(found, current_user(request))
    except Refusal as refusal:
        messages.error(request, f"Nothing was imported. {refusal}")
    return redirect(found)


@require_POST
def discard(request: HttpRequest, drop_id: int) -> HttpResponse:
    found = _drop(request, drop_id)
    discard_drop(found)
    messages.success(request, "The dropped files are discarded.")
    return redirect("cases:uploads", found.collection_id)

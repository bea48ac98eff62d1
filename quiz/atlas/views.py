from base64 import b64encode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_safe

from accounts.access import current_user
from cases.access import open_collection
from common.web.forms import form_errors, posted
from common.web.pages import paginate
from quiz.atlas import browsing
from quiz.atlas.forms import BrowseForm, SearchForm
from quiz.atlas.searching import search_atlas
from quiz.visibility import Atlas, atlas_case, atlas_of, lead_of
from retrieval.lookup import live_index

TILES = 48


@require_safe
def browse(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = open_collection(request, collection_id)
    atlas = atlas_of(current_user(request), collection)
    if atlas.closed:
        return _closed(request, atlas)
    form = BrowseForm(request.GET, collection)
    form.is_valid()  # a stale filter is shown as an error, and the others still apply
    page = paginate(request, browsing.browse(atlas, **form.cleaned_data), TILES)
    context = {"atlas": atlas, "collection": collection, "form": form, "page": page}
    return render(request, "quiz/atlas/atlas.html", context)


@require_safe
def case(request: HttpRequest, case_id: int) -> HttpResponse:
    atlas, case = atlas_case(current_user(request), case_id)
    if atlas.closed:
        return _closed(request, atlas)
    signature = browsing.live_signature(case)
    similar, other_class = browsing.neighbours_of(atlas, case)
    context = {
        "atlas": atlas,
        "collection": atlas.collection,
        "case": case,
        "signature": signature,
        "bars": browsing.word_bars(signature) if signature else [],
        "unindexed": browsing.unindexed_reason(case) if atlas.managing and not signature else "",
        "similar": similar,
        "other_class": other_class,
        "mosaics": [
            (mosaic, mosaic.first_frame / lead_of(case).frame_rate)
            for mosaic in browsing.mosaics_of(case)
        ],
    }
    return render(request, "quiz/atlas/case.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def search(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = open_collection(request, collection_id)
    atlas = atlas_of(current_user(request), collection)
    if atlas.closed:
        return _closed(request, atlas)
    index = live_index(collection)
    knows_pixel_size = bool(index and index.microns_per_pixel)
    form = SearchForm(posted(request), request.FILES or None, knows_pixel_size=knows_pixel_size)
    context = {"atlas": atlas, "collection": collection, "form": form}
    if form.is_valid():
        file, pixel_size = form.cleaned_data["file"], form.cleaned_data.get("microns_per_pixel")
        with form_errors(form):
            findings = search_atlas(atlas, file, pixel_size)
            # The pictures travel inside the page, since nothing of the clip is kept to link to.
            preview, words = _inline(findings.preview), _inline(findings.words)
            context |= {"findings": findings, "name": file.name, "preview": preview, "words": words}
    return render(request, "quiz/atlas/search.html", context)


def _closed(request: HttpRequest, atlas: Atlas) -> HttpResponse:
    return render(request, "quiz/atlas/closed.html", {"collection": atlas.collection}, status=403)


def _inline(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"

from base64 import b64encode
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from accounts.access import current_user
from cases.access import open_collection
from common.web.forms import form_errors, posted
from common.web.pages import paginate
from quiz.atlas import browsing
from quiz.atlas.forms import BrowseForm, SearchForm
from quiz.atlas.searching import recall_search, search_atlas
from quiz.case_files import files_json
from quiz.visibility import Atlas, atlas_case, atlas_of, case_files
from retrieval.lookup import live_index
from retrieval.mosaic_cache import awaits_mosaics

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
    context["back"] = request.get_full_path() if request.GET else ""
    shown = list(page)
    if page.number == 1 and not form.has_changed():
        context["examples"] = examples = browsing.clear_examples(atlas)
        shown += [case for _, cases in examples for case in cases]
    browsing.record_shown(request, atlas, shown)
    return render(request, "quiz/atlas/atlas.html", context)


@require_safe
def case(request: HttpRequest, case_id: int) -> HttpResponse:
    atlas, case = atlas_case(current_user(request), case_id)
    if atlas.closed:
        return _closed(request, atlas)
    signature = browsing.live_signature(case)
    similar, other_class = browsing.neighbours_of(atlas, case)
    matches = filter(None, [*similar, other_class])
    browsing.record_shown(request, atlas, [case, *(match.case for match in matches)])
    analysed = browsing.analysed_files(case, signature)
    urls = (reverse(name, args=[case.pk]) for name in ("api_atlas_media", "api_atlas_poster"))
    back = request.GET.get("back", "")
    is_own_page = back.startswith(reverse("quiz:atlas", args=[case.collection_id]))
    context = {
        "atlas": atlas,
        "collection": atlas.collection,
        "case": case,
        "signature": signature,
        "bars": browsing.word_bars(signature) if signature else [],
        "unindexed": browsing.unindexed_reason(case) if atlas.managing and not signature else "",
        "similar": similar,
        "other_class": other_class,
        "name": atlas.name_of(case),
        "clip": files_json(files, *urls) if (files := case_files(case)) else "",
        "analysed": analysed,
        "mosaics": sum(len(each.mosaics) for each in analysed),
        "awaits_mosaics": awaits_mosaics(case),
        "back": back if is_own_page else "",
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
    context: dict[str, Any] = {"atlas": atlas, "collection": collection, "form": form}
    findings = None
    if form.is_valid():
        file, pixel_size = form.cleaned_data["file"], form.cleaned_data.get("microns_per_pixel")
        with form_errors(form):
            findings = search_atlas(atlas, file, pixel_size)
            # The pictures travel inside the page, since nothing of the clip is kept to link to.
            preview, words = _inline(findings.preview), _inline(findings.words)
            context |= {"name": file.name, "preview": preview, "words": words}
            token = findings.token()
    elif not form.is_bound and (token := request.GET.get("found", "")):
        findings = recall_search(atlas, token)
    if findings:
        browsing.record_shown(request, atlas, (match.case for match in findings.similar))
        context |= {"findings": findings, "back": f"{request.path}?{urlencode({'found': token})}"}
    return render(request, "quiz/atlas/search.html", context)


def _closed(request: HttpRequest, atlas: Atlas) -> HttpResponse:
    context = {"atlas": atlas, "collection": atlas.collection}
    return render(request, "quiz/atlas/closed.html", context, status=403)


def _inline(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"

import json
from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_safe

from cases.access import managed_file
from cases.marks import paths
from cases.marks.schema import from_document
from cases.marks.services import is_following, marks_revision, set_marks
from cases.models import Collection, Media
from common import limits
from common.errors import Refusal

SUGGESTED_LABELS = 50


@require_safe
def editor(request: HttpRequest, media_id: int) -> HttpResponse:
    media = managed_file(request, media_id)
    context = {
        "collection": media.collection,
        "media": media,
        "state": editor_state(media),
        "labels": _usual_labels(media.collection),
        "max_marks": limits.MAX_MARKS,
        "max_points": limits.MAX_MARK_POINTS,
        "max_label": limits.MAX_MARK_LABEL,
    }
    return render(request, "cases/marks/editor.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def state(request: HttpRequest, media_id: int) -> HttpResponse:
    media = managed_file(request, media_id)
    if request.method == "POST":
        try:
            marks = json.loads(request.POST.get("marks", ""))
        except (ValueError, RecursionError):
            raise Refusal("The marks could not be read. Reload the page.") from None
        set_marks(media, marks, request.POST.get("revision", ""))
    return JsonResponse(editor_state(media))


def editor_state(media: Media) -> dict[str, Any]:
    # In this order, so that a job that ends just now is not taken for one that failed.
    following = is_following(media)
    media.mark_paths = (
        Media.objects.filter(pk=media.pk).values_list("mark_paths", flat=True).first()
    )
    waiting = paths.unfollowed(media)
    return {
        "revision": marks_revision(media),
        "first_frame": paths.copy_frames(media).start,
        "frame_rate": media.frame_rate,
        "following": following,
        "marks": [
            mark | paths.placement(media, mark) | {"followed": mark not in waiting}
            for mark in paths.marks_of(media)
        ],
    }


def _usual_labels(collection: Collection) -> list[str]:
    """Return the commonest labels of the latest files, so that one feature keeps one name."""
    marked = collection.media.filter(marks__isnull=False).order_by("-pk")
    documents = marked.values_list("marks", flat=True)[:200]
    labels = Counter(mark["label"] for each in documents for mark in from_document(each))
    return [label for label, _ in labels.most_common(SUGGESTED_LABELS) if label]

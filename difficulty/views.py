from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from cases.access import managed_case, managed_collection
from common.web.pages import paginate
from difficulty.lists import LISTS, listed_cases, live_difficulties, live_model, reader_confusion
from ratings.models import Rating
from ratings.votes import physician_votes


@require_safe
def cases(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    shown = show if (show := request.GET.get("show")) in LISTS else "hardest"
    context = {
        "collection": collection,
        "model": live_model(collection),
        "lists": LISTS,
        "shown": shown,
        "page": paginate(request, listed_cases(collection, shown, request.GET.get("q", ""))),
        "contradicted": listed_cases(collection, "contradicted").count(),
    }
    return render(request, "difficulty/cases.html", context)


@require_safe
def case(request: HttpRequest, case_id: int) -> HttpResponse:
    case = managed_case(request, case_id)
    ratings = Rating.objects.filter(case=case).select_related("reader", "label", "subtype")
    votes = physician_votes([case])
    context = {
        "collection": case.collection,
        "case": case,
        "model": live_model(case.collection),
        "row": live_difficulties(case.collection).filter(case=case).first(),
        "votes": votes,
        "votes_by_label": [
            (label, [group.by_label.get(label.pk, 0) for group in votes])
            for label in case.collection.labels.all()
        ],
        "confusion": reader_confusion(case.collection),
        "page": paginate(request, ratings.order_by("reader__name")),
    }
    return render(request, "difficulty/case.html", context)

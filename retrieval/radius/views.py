from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from cases.access import managed_collection
from retrieval.radius.choosing import request_radius_search


@require_POST
def search(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    request_radius_search(collection)
    messages.success(request, "Several radii will be tried. Quizzes go on meanwhile.")
    return redirect("retrieval:comparison", collection.pk)

"""Restricting a collection and assigning it to a course, from the collection's own settings."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.access import current_user
from cases.access import managed_collection
from common.errors import Conflict
from common.text import quoted
from courses import services
from courses.models import Course


@require_POST
def restrict(request: HttpRequest, collection_id: int) -> HttpResponse:
    restricted = "restricted" in request.POST
    services.restrict(managed_collection(request, collection_id), restricted)
    audience = "only to its courses" if restricted else "to everyone who is signed in"
    messages.success(request, f"The collection is open {audience}.")
    return redirect("cases:settings", collection_id)


@require_POST
def assign(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    taught = {str(course.pk): course for course in Course.objects.taught_by(current_user(request))}
    if not (course := taught.get(request.POST.get("course", ""))):
        raise Conflict("That course has been deleted or handed over. Choose another.")
    services.assign(course, collection)
    messages.success(request, f"The collection is assigned to {quoted(course.name)}.")
    return redirect("cases:settings", collection_id)


@require_POST
def withdraw(request: HttpRequest, collection_id: int, course_id: int) -> HttpResponse:
    """Take a collection back from a course, which its manager need not teach."""
    collection = managed_collection(request, collection_id)
    if course := Course.objects.filter(pk=course_id, group__collection=collection).first():
        services.unassign(course, collection)
        messages.success(request, f"The collection is no longer assigned to {quoted(course.name)}.")
    return redirect("cases:settings", collection_id)

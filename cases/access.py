"""Look up collections, cases and jobs that the user may manage or practise on."""

from typing import TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from accounts.access import current_user
from accounts.models import User
from cases.models import Case, Collection, Media
from jobs.models import Job, JobQuerySet
from jobs.status import with_failures

Row = TypeVar("Row", bound=Model)


def _managed_collections(request: HttpRequest) -> QuerySet[Collection]:
    user = current_user(request)
    if not user.teaches:
        raise PermissionDenied
    return Collection.objects.managed_by(user)


def managed_collection(request: HttpRequest, pk: int) -> Collection:
    """Return a collection that the user manages: 403 for a trainee, 404 for another instructor."""
    return get_object_or_404(_managed_collections(request), pk=pk)


def managed(request: HttpRequest, rows: QuerySet[Row], pk: int) -> Row:
    """Return a row whose `collection` the user manages."""
    return get_object_or_404(rows, pk=pk, collection__in=_managed_collections(request))


def managed_case(request: HttpRequest, pk: int) -> Case:
    cases = Case.objects.select_related("collection", "patient", "label", "subtype")
    return managed(request, cases, pk)


def managed_media(request: HttpRequest, case_id: int) -> Media:
    """Return the file of a managed case that `?file=ID` names, by default its first."""
    if media := chosen_media(request, managed_case(request, case_id)):
        return media
    raise Http404


def managed_file(request: HttpRequest, pk: int) -> Media:
    return managed(request, Media.objects.select_related("collection", "case"), pk)


def chosen_media(request: HttpRequest, case: Case) -> Media | None:
    if "file" not in request.GET:
        return case.cover
    for media in case.media.all():
        if str(media.pk) == request.GET["file"]:
            return media
    raise Http404


def open_collection(request: HttpRequest, pk: int) -> Collection:
    """Return a collection that the user may practise on."""
    return get_object_or_404(Collection.objects.open_to(current_user(request)), pk=pk)


def visible_jobs(user: User) -> JobQuerySet:
    """Return every job for an admin, and those of their collections for an instructor."""
    jobs = with_failures(Job.objects.all())
    if user.is_admin:
        return jobs
    return jobs.filter(subject__in=[row.subject for row in Collection.objects.managed_by(user)])

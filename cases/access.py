"""Who may see what. Middleware has already required a sign-in for every page."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from cases.models import Case, Collection, Role, User

View = TypeVar("View", bound=Callable[..., HttpResponseBase])
Row = TypeVar("Row", bound=Model)


def current_user(request: HttpRequest) -> User:
    return cast(User, request.user)


def role_required(*roles: Role) -> Callable[[View], View]:
    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if current_user(request).role not in roles:
                raise PermissionDenied
            return view(request, *args, **kwargs)

        return cast(View, guarded)

    return guard


instructor_required = role_required(Role.INSTRUCTOR, Role.ADMIN)
admin_required = role_required(Role.ADMIN)


class IsInstructor(BasePermission):
    """Instructors and admins."""

    def has_permission(self, request: Request, view: object) -> bool:
        return isinstance(request.user, User) and request.user.teaches


def _managed_collections(request: HttpRequest) -> QuerySet[Collection]:
    user = current_user(request)
    if not user.teaches:
        raise PermissionDenied
    return Collection.objects.managed_by(user)


def managed_collection(request: HttpRequest, pk: int) -> Collection:
    """403 for a trainee, 404 for another instructor."""
    return get_object_or_404(_managed_collections(request), pk=pk)


def managed(request: HttpRequest, rows: QuerySet[Row], pk: int) -> Row:
    """A row whose `collection` the user manages."""
    return get_object_or_404(rows, pk=pk, collection__in=_managed_collections(request))


def managed_case(request: HttpRequest, pk: int) -> Case:
    cases = Case.objects.select_related("collection", "patient", "label", "subtype")
    return managed(request, cases, pk)


def open_collection(request: HttpRequest, pk: int) -> Collection:
    """A collection that the user may practise on."""
    return get_object_or_404(Collection.objects.open_to(current_user(request)), pk=pk)

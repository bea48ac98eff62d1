"""Guards by role. Middleware has already required a sign-in for every page."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.views import APIView

from accounts.models import TEACHING_ROLES, Role, User

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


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


instructor_required = role_required(*TEACHING_ROLES)
admin_required = role_required(Role.ADMIN)


class IsInstructor(BasePermission):
    """Allows instructors and admins."""

    def has_permission(self, request: Request, view: object) -> bool:
        return isinstance(request.user, User) and request.user.teaches


class InstructorView(APIView):
    permission_classes = [IsInstructor]

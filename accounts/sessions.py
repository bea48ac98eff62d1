"""Reading a request's session and its user, with prepared queries: every poster needs both."""

from typing import Any

from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY, backends
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from common.prepared import prepared


class SessionStore(db.SessionStore):  # its name salts the stored sessions' signatures
    def load(self) -> dict[str, Any]:
        data = super().load()
        if BACKEND_SESSION_KEY in data:  # older sessions name Django's own
            data[BACKEND_SESSION_KEY] = settings.ACCOUNT_BACKEND
        return data

    def _get_session_from_db(self) -> Session | None:
        for session in _sessions(self.session_key or ""):
            if session.expire_date > timezone.now():
                return session
        self._session_key = None
        return None


class AccountBackend(backends.ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(filter(self.user_can_authenticate, _users(user_id)), None)


@prepared
def _sessions(key: str) -> QuerySet[Session]:
    return Session.objects.filter(pk=key)


@prepared
def _users(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id)

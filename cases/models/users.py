"""A re-export of `UserManager`, which a released migration imports from here."""

from accounts.models import UserManager

__all__ = ["UserManager"]

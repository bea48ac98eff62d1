"""A released migration imports the manager from here."""

from accounts.models import UserManager

__all__ = ["UserManager"]

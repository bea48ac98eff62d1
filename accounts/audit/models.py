from django.conf import settings
from django.db import models
from django.utils import timezone


class Kind(models.TextChoices):
    SIGN_IN = "sign_in", "Signed in"
    SIGN_IN_FAILED = "sign_in_failed", "Sign-in failed"
    LINK_GIVEN = "link_given", "Link given out"
    MAIL = "mail", "Mail"
    ACCOUNT_ADDED = "account_added", "Account added"
    ACCOUNT_CHANGED = "account_changed", "Account changed"
    ROLE_CHANGED = "role_changed", "Role changed"
    TOKEN_MADE = "token_made", "Token made"
    TOKEN_REVOKED = "token_revoked", "Token revoked"
    ORIGINAL_DOWNLOADED = "original_downloaded", "Original downloaded"
    EXPORTED = "exported", "Exported"
    PUBLISHED = "published", "Published"
    UNPUBLISHED = "unpublished", "Taken back to draft"
    CORRECTED = "corrected", "Diagnosis corrected"
    ERASED = "erased", "Erased"
    BACKED_UP = "backed_up", "Backed up"
    RESTORED = "restored", "Restored"


class Channel(models.TextChoices):
    PAGE = "page", "page"
    API = "api", "API"
    COMMAND = "command", "command"
    JOB = "job", "job"


class AuditEvent(models.Model):
    """One line of the audit log.

    It holds no name, only references. Erasing what one refers to empties it, and the line stays.
    """

    at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=30, choices=Kind)
    detail = models.CharField(max_length=200, blank=True)
    times = models.PositiveIntegerField(default=1)  # repeats that were counted into this line
    channel = models.CharField(max_length=10, choices=Channel)
    address = models.CharField(max_length=45, blank=True)  # the request's IP address
    actor = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False
    )
    person = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False
    )
    collection = models.ForeignKey(
        "cases.Collection", models.SET_NULL, null=True, related_name="+", db_index=False
    )
    case = models.ForeignKey("cases.Case", models.SET_NULL, null=True, related_name="+")
    # The names of the references that were set, which tells "erased" from "none".
    references = models.CharField(max_length=50, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["at", "id"], name="audit_by_time"),
            *(
                models.Index(fields=[field, "at", "id"], name=f"audit_by_{field}")
                for field in ("kind", "actor", "person", "collection")
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.detail}"

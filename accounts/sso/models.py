from django.conf import settings
from django.db import models
from django.utils import timezone

from accounts.sso.config import LONGEST_ISSUER

LONGEST_SUBJECT = 255  # by the standard
LONGEST_NAME = 150


class Identity(models.Model):
    """A person at an OpenID provider, linked to the account that they sign in to."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=LONGEST_ISSUER)
    subject = models.CharField(max_length=LONGEST_SUBJECT)
    # What the provider called them when they linked. Only ever shown: names get reused.
    label = models.CharField(max_length=LONGEST_NAME)
    linked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_per_identity"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity_per_provider"),
        ]

    def __str__(self) -> str:
        return self.label

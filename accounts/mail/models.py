from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone


class MailAddress(models.Model):
    """Where a person's mail goes. A changed address is a new row, which voids the mailed links.

    Not `User.email`: Django signs every link over that, also those that were passed on by hand.
    """

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="mail_address"
    )
    address = models.EmailField()
    # When the person last showed that it is theirs, or an admin entered it. Resets need that.
    confirmed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.address


class Purpose(models.TextChoices):
    RESET = "reset", "Password reset"
    SIGN_IN = "sign_in", "Sign-in link"
    CONFIRMATION = "confirmation", "Confirming an address"
    ROSTER = "roster", "Roster link"
    READER = "reader", "Reader’s link"
    TEST = "test", "Test"


class Delivery(models.TextChoices):
    WAITING = "waiting", "Waiting"
    SENT = "sent", "Sent"  # the mail server has accepted it
    FAILED = "failed", "Not sent"
    UNKNOWN = "unknown", "Perhaps not sent"  # the server had all of it, and did not answer
    CANCELLED = "cancelled", "Cancelled"


FAILURES = (Delivery.FAILED, Delivery.UNKNOWN)


class Mail(models.Model):
    """The latest mail of one purpose to one person or reader.

    It holds no text and no link: those are made at the moment of sending.
    """

    purpose = models.CharField(max_length=20, choices=Purpose)
    address = models.EmailField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    reading = models.OneToOneField(
        "ratings.Reading", models.CASCADE, null=True, related_name="mail"
    )
    course = models.ForeignKey("courses.Course", models.CASCADE, null=True, related_name="+")
    asked_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    asked_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=Delivery, default=Delivery.WAITING)
    problem = models.TextField(blank=True)
    failed_tries = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "purpose"], name="one_mail_per_purpose"),
            models.CheckConstraint(
                condition=Q(user=None) ^ Q(reading=None), name="mail_to_a_person_or_a_reader"
            ),
        ]
        indexes = [models.Index(fields=["state", "due_at"], name="mail_by_state")]

    def __str__(self) -> str:
        return f"{self.get_purpose_display()} to {self.address}"

    @property
    def is_waiting(self) -> bool:
        return self.state == Delivery.WAITING

    @property
    def has_failed(self) -> bool:
        return self.state in FAILURES


class MailRequest(models.Model):
    """One request that counts towards an hourly limit. The key is a keyed hash."""

    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key

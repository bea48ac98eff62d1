from string import ascii_uppercase

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from courses.models.assignments import Assignment
from courses.models.courses import Course
from courses.models.exams import Exam
from quiz.models import FrozenBank


class Stratification(models.TextChoices):
    NONE = "none", "Nothing"
    BEFORE = "before", "The Before score"
    ROSTER = "roster", "A column of the roster"


class Trial(models.Model):
    """Allocates a course's trainees to assignments at random, and measures them with an exam."""

    exam = models.OneToOneField(Exam, models.CASCADE, related_name="trial")
    name = models.CharField(max_length=100)
    consent_text = models.TextField()
    stratify_by = models.CharField(
        max_length=10, choices=Stratification, default=Stratification.NONE
    )
    roster_column = models.CharField(max_length=100, blank=True)
    # Both are set at the first allocation. A Before score up to this share is in the lower stratum.
    before_cut = models.FloatField(null=True, blank=True)
    frozen_bank = models.OneToOneField(
        FrozenBank, models.RESTRICT, null=True, blank=True, related_name="trial"
    )
    created_at = models.DateTimeField(default=timezone.now)
    opened_at = models.DateTimeField(null=True, blank=True)  # trainees are asked for consent
    locked_at = models.DateTimeField(null=True, blank=True)  # the first allocation
    # Participants practise freely from then on. The exam may still have sittings afterwards.
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("courses:trial", args=[self.pk])

    @property
    def course(self) -> Course:
        return self.exam.course

    @property
    def collection(self) -> Collection:
        return self.exam.collection

    @property
    def is_running(self) -> bool:
        return self.locked_at is not None and self.ended_at is None


class Arm(models.Model):
    """One of a trial's assignments, which differ only in their policy."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="arms")
    position = models.PositiveSmallIntegerField()  # from 0
    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="arm")

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["trial", "position"], name="one_arm_per_position")
        ]

    def __str__(self) -> str:
        return f"{self.letter}: {self.assignment.policy_name}"

    @property
    def letter(self) -> str:
        return ascii_uppercase[self.position]


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def allocated(self) -> "ParticipantQuerySet":
        return self.filter(arm__isnull=False)

    def taking_part(self) -> "ParticipantQuerySet":
        """Filter to those who have consented, and have not withdrawn, left or been erased."""
        return self.filter(
            consented_at__isnull=False, withdrawn_at=None, left_at=None, trainee__isnull=False
        )


class Participant(models.Model):
    """Someone invited to a trial, whatever they replied. Only those allocated have an arm.

    They are allocated once they have consented and finished the Before sitting.
    """

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="participants")
    # Empty once the person is erased. The row stays, so that the flow still counts them.
    trainee = models.ForeignKey(
        User, models.SET_NULL, null=True, blank=True, related_name="participations"
    )
    # Until allocation a reply can be changed. Declining clears consent, and consent clears both
    # `declined_at` and `withdrawn_at`. After allocation, withdrawal is final.
    consented_at = models.DateTimeField(null=True, blank=True)
    declined_at = models.DateTimeField(null=True, blank=True)
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    left_at = models.DateTimeField(null=True, blank=True)  # taken off the course before the end
    # The roster's cell, or "lower" or "higher" by the Before score. May be empty.
    stratum = models.CharField(max_length=100, blank=True)

    # These are set together, once.
    arm = models.ForeignKey(
        Arm, models.RESTRICT, null=True, blank=True, related_name="participants"
    )
    allocated_at = models.DateTimeField(null=True, blank=True)
    sequence = models.PositiveIntegerField(null=True, blank=True)  # in the trial, from 1
    # Of the block that it belongs to. Never shown: it would give away the block's last arm.
    block_size = models.PositiveSmallIntegerField(null=True, blank=True)

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["trial", "trainee"], name="one_participation"),
            models.UniqueConstraint(fields=["trial", "sequence"], name="one_allocation_in_turn"),
            models.CheckConstraint(
                condition=Q(arm=None, allocated_at=None, sequence=None, block_size=None)
                | Q(
                    arm__isnull=False,
                    allocated_at__isnull=False,
                    sequence__isnull=False,
                    block_size__isnull=False,
                    consented_at__isnull=False,
                ),
                name="allocation_is_whole",
            ),
            models.CheckConstraint(
                condition=Q(consented_at=None) | Q(declined_at=None), name="one_reply"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.trainee or 'An erased person'} in {self.trial}"

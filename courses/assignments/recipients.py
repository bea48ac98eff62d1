"""Who has which assignment."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from accounts.models import User
from courses.models import Assignment, Participant


def recipients() -> QuerySet[Assignment]:
    """Return a row for each assignment and each person who has it, whose id is in `recipient`.

    Everyone now on a course has all its assignments, except that a trial's arm is only for those
    who are taking part in it. Nothing else decides this.
    """
    rows = Assignment.objects.annotate(recipient=F("course__group__user"))
    in_arm = Participant.objects.taking_part().filter(
        arm__assignment=OuterRef("pk"), trainee=OuterRef("recipient")
    )
    return rows.filter(Q(arm=None) | Exists(in_arm), recipient__isnull=False)


def assignments_of(trainee: User) -> QuerySet[Assignment]:
    """Return a trainee's assignments, but for those paused by their collection's removal."""
    own = recipients().filter(recipient=trainee.pk).values("pk")  # type: ignore[misc]
    running = Assignment.objects.filter(pk__in=own, collection__groups=F("course__group"))
    return running.select_related("course", "collection", "lesson", "arm__trial")

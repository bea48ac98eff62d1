from datetime import timedelta

from django.db import models
from django.utils import timezone

# How long a job or a worker may stay silent before it is taken for dead.
LEASE = timedelta(seconds=15)


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"  # for its steps
    DONE = "done"
    FAILED = "failed"


UNFINISHED = (State.QUEUED, State.RUNNING, State.WAITING)


class JobQuerySet(models.QuerySet["Job"]):
    def unfinished(self) -> "JobQuerySet":
        return self.filter(state__in=UNFINISHED)

    def ready(self) -> "JobQuerySet":
        """Filter to jobs that a worker could take now, whole jobs before steps."""
        held = Job.objects.filter(holds_lock=True).exclude(lock="").values("lock")
        return (
            self.filter(state=State.QUEUED, due_at__lte=timezone.now())
            .exclude(holds_lock=False, lock__in=held)
            .order_by("depth", "pk")
        )


class Job(models.Model):
    """The authoritative record of a background job. A broker message carries only its id."""

    kind = models.CharField(max_length=50)
    title = models.TextField()
    arguments = models.JSONField(default=dict)
    subject = models.CharField(max_length=50, blank=True)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="steps")
    depth = models.PositiveSmallIntegerField(default=0)

    # Jobs with the same lock run one after another. It is held from first claim to end.
    lock = models.CharField(max_length=50, blank=True)
    holds_lock = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    stage = models.PositiveSmallIntegerField(default=0)
    attempt = models.PositiveIntegerField(default=0)
    outdated = models.BooleanField(default=False)  # the running attempt read rows that are gone
    interruptions = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)
    leased_until = models.DateTimeField(null=True)

    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    note = models.TextField(blank=True)
    error = models.TextField(blank=True)
    dismissed = models.BooleanField(default=False, db_default=False)  # its failure has been seen
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["lock"],
                condition=models.Q(holds_lock=True) & ~models.Q(lock=""),
                name="one_holder_per_lock",
            )
        ]
        indexes = [
            models.Index(fields=["state", "depth", "id"]),
            models.Index(fields=["parent", "state"]),
            models.Index(fields=["subject", "state", "kind"]),
            models.Index(fields=["holds_lock"]),
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED


class Worker(models.Model):
    """A running worker's heartbeat. While there is none, commands run their own jobs."""

    name = models.CharField(max_length=255, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def any_alive(cls) -> bool:
        return cls.objects.filter(seen_at__gt=timezone.now() - LEASE).exists()

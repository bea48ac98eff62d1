"""Trainees' flags, on their way to a collection's managers and back with a reply."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from common.errors import Conflict
from courses.models import Course
from courses.records.services import own_people, sees_everyone
from quiz.models import Answer, Dispute, Quiz
from quiz.visibility import IN_TRIAL, SET_ASIDE, confined_among, is_blinded

ANNOUNCED_FOR = timedelta(days=7)
_REPLY_IS_NEWS = Q(resolved_at__isnull=False, case__patient__reserved=False)


def collection_disputes(collection: Collection, viewer: User) -> QuerySet[Dispute]:
    """Return every dispute, open ones first. `named` says if the viewer may know whose it is."""
    own = Exists(own_people(viewer).filter(pk=OuterRef("trainee")))
    return (
        Dispute.objects.filter(case__collection=collection)
        .annotate(named=Value(True) if sees_everyone(viewer, collection) else own)
        .select_related("trainee", "case__label")
        .defer("case__features")
        .order_by(F("resolved_at").desc(nulls_first=True), "pk")
    )


def course_disputes(course: Course) -> QuerySet[Dispute]:
    """Return its trainees' disputes on its collections, open ones first."""
    return (
        Dispute.objects.filter(trainee__in=course.trainees, case__collection__in=course.collections)
        .select_related("trainee", "case__label", "case__collection__owner")
        .defer("case__features")
        .order_by(F("resolved_at").desc(nulls_first=True), "pk")
    )


def awaiting_reply(manager: User) -> QuerySet[Collection]:
    """Return the manager's collections that have open disputes, counted in `flags`."""
    collections = Collection.objects.managed_by(manager)
    still_open = collections.filter(cases__disputes__in=Dispute.objects.filter(resolved_at=None))
    return still_open.annotate(flags=Count("cases__disputes")).order_by("name")


def resolve_dispute(dispute: Dispute, reply: str) -> None:
    still_open = Dispute.objects.filter(pk=dispute.pk, resolved_at=None)
    if not still_open.update(resolved_at=timezone.now(), reply=reply):
        dispute.refresh_from_db()
        if dispute.reply != reply:
            unsent = f" Yours was not sent:\n\n{reply}" if reply else ""
            raise Conflict(f"This dispute has already been resolved with another reply.{unsent}")


def own_disputes(trainee: User) -> QuerySet[Dispute]:
    """Return the trainee's disputes, latest news first. Pass them through `as_shown`."""
    # A reserved case does not move up with its reply, which could hint at a correction.
    replied = When(_REPLY_IS_NEWS, then="resolved_at")
    return (
        Dispute.objects.filter(
            trainee=trainee, case__collection__in=Collection.objects.open_to(trainee)
        )
        .select_related("case__collection", "case__patient")
        .defer("case__features")
        .order_by(Case(replied, default="created_at").desc(), "-pk")
    )


def new_replies(trainee: User) -> int:
    """Count the replies of the last week, and any that came after the trainee's latest quiz."""
    practised_since = Quiz.objects.filter(trainee=trainee, started_at__gt=OuterRef("resolved_at"))
    recent = Q(resolved_at__gt=timezone.now() - ANNOUNCED_FOR)
    return own_disputes(trainee).filter(_REPLY_IS_NEWS, recent | ~Exists(practised_since)).count()


class ShownDispute(NamedTuple):
    dispute: Dispute
    why_closed: str  # if there is a reason, show nothing but it, the date and the collection
    item_id: UUID | None  # whose feedback shows the case


def as_shown(trainee: User, disputes: Iterable[Dispute]) -> list[ShownDispute]:
    """Decide what the trainee may read now, as a comment or a reply can give a diagnosis away.

    During a quiz all of a collection's close: closing only the case asked would point to it.
    """
    disputes = list(disputes)
    collections = {dispute.case.collection for dispute in disputes}
    blinded = {collection.pk for collection in collections if is_blinded(trainee, collection)}
    confined = confined_among(trainee, list(collections))
    answers = Answer.objects.in_practice().filter(
        item__quiz__trainee=trainee, item__case__in=[dispute.case_id for dispute in disputes]
    )
    latest_item = dict(answers.order_by("pk").values_list("item__case", "item"))

    def why_closed(dispute: Dispute) -> str:
        if dispute.case.patient.reserved:
            return SET_ASIDE
        if dispute.case.collection_id in confined:
            return IN_TRIAL
        if dispute.case.collection_id in blinded:
            return "Finish or end your open quiz or exam to read this."
        return ""

    return [
        ShownDispute(each, why_closed(each), latest_item.get(each.case_id)) for each in disputes
    ]

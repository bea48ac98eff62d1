"""Offering newcomers the first lesson on the start page."""

from collections.abc import Sequence
from typing import Any

from django import template

from accounts.models import User
from quiz.models import Lesson
from quiz.taking.offers import Offer

register = template.Library()


@register.simple_tag(takes_context=True)
def lesson_offer(context: template.RequestContext, offer: Offer) -> str:
    """Return "Start" or "Continue" if the first lesson should come before a quiz, or else "".

    It is worked out once for all the page's `offers`.
    """
    cache: dict[Any, Any] = context.render_context.dicts[0]
    if lesson_offer not in cache:
        cache[lesson_offer] = _invitations(context["user"], context["offers"])
    return str(cache[lesson_offer].get(offer.collection.pk, ""))


def _invitations(user: User, offers: Sequence[Offer]) -> dict[int, str]:
    new = {o.collection.pk for o in offers if o.can_start and not (o.answers or o.open_quizzes)}
    first = Lesson.objects.filter(collection__in=new, is_first=True)
    verbs = dict.fromkeys(new, "Start")  # also where the lesson has no row yet
    own = user.lesson_progress.filter(lesson__in=first)
    for pk, page, finished in own.values_list("lesson__collection", "page", "finished_at"):
        verbs[pk] = "" if finished else "Continue" if page else "Start"
    unpublished = first.filter(published=False).values_list("collection", flat=True)
    return verbs | dict.fromkeys(unpublished, "")

from django import template

from cases.models import Collection
from endoquiz.rounds.exposure import exposures
from ratings.models import Rating

register = template.Library()


@register.simple_tag
def exposed_readers(collection: Collection) -> set[int]:
    """Return the ids of the readers with ratings from a round who could have seen the reference."""
    exposed = exposures(collection, list(collection.readings.exclude(rating_import=None)))
    ratings = Rating.objects.filter(rating_import__reading__in=list(exposed))
    return set(ratings.values_list("reader", flat=True).distinct())

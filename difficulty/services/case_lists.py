"""Cases by their working difficulty, and those that need an instructor's attention."""

from django.db.models import BooleanField, ExpressionWrapper, F, OrderBy, Q, QuerySet

from cases.models import Collection
from difficulty.models import CaseDifficulty

LISTS = {
    "hardest": "Hardest first",
    "easiest": "Easiest first",
    "to_rate": "Most useful to rate next",
    "contradicted": "Experts contradict the reference",
}
# Most of the experts, and more than one, chose the other class.
_CONTRADICTED = Q(expert_wrong__gte=2, expert_ratings__lt=2 * F("expert_wrong"))
_ORDER: dict[str, str | OrderBy] = {
    "hardest": "-difficulty",
    "easiest": "difficulty",
    "to_rate": "-rating_value",
    "contradicted": (F("expert_wrong") * 1.0 / F("expert_ratings")).desc(),
}


def live_difficulties(collection: Collection) -> QuerySet[CaseDifficulty]:
    rows = CaseDifficulty.objects.filter(
        model__collection=collection, model__live=True, case__retired=False
    )
    rows = rows.annotate(contradicted=ExpressionWrapper(_CONTRADICTED, BooleanField()))
    return rows.select_related("case__label", "case__patient").defer("case__features", "panels")


def listed_cases(collection: Collection, shown: str, search: str = "") -> QuerySet[CaseDifficulty]:
    """One of LISTS, narrowed to the cases or patients whose name holds `search`."""
    rows = live_difficulties(collection)
    if search := search.replace("\0", "").strip():
        rows = rows.filter(
            Q(case__name__icontains=search) | Q(case__patient__pseudonym__icontains=search)
        )
    if shown == "contradicted":
        rows = rows.filter(_CONTRADICTED)
    return rows.order_by(_ORDER[shown], "case__name")

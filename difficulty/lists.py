"""Reading the live model: its report, and its cases for pages and exports."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, F, OrderBy, Q, QuerySet

from cases.models import Collection
from cases.rebuilds import STATISTICS, follow_ups
from common.confusion import Confusion
from common.errors import Conflict
from common.text import quoted
from difficulty.models import CaseDifficulty, DifficultyModel
from difficulty.prediction.trust import verdicts
from retrieval.classes import named_confusion, renamed

LISTS = {
    "hardest": "Hardest first",
    "easiest": "Easiest first",
    "to_rate": "Most useful to rate next",
    "contradicted": "Experts contradict the reference",
}
# Most of the experts, and more than one, chose another class.
_CONTRADICTED = Q(expert_wrong__gte=2, expert_ratings__lt=2 * F("expert_wrong"))
_ORDER: dict[str, str | OrderBy] = {
    "hardest": "-difficulty",
    "easiest": "difficulty",
    "to_rate": "-rating_value",
    "contradicted": (F("expert_wrong") * 1.0 / F("expert_ratings")).desc(),
}

_COLUMNS = {
    "case": "case__name",
    "patient": "case__patient__pseudonym",
    "diagnosis": "case__label__name",
    "subtype": "case__subtype__name",
    "alpha": "alpha",
    "beta": "beta",
    "predicted": "predicted",
    "difficulty": "difficulty",
    "logit": "logit",
    "logit_sd": "logit_sd",
    "ratings": "ratings",
    "wrong": "ratings_wrong",
    "first_answers": "answers",
    "first_answers_wrong": "answers_wrong",
}


def live_model(collection: Collection) -> DifficultyModel | None:
    return collection.difficulty_models.filter(live=True).defer("report", "implied").first()


def evaluated_models(collection: Collection) -> QuerySet[DifficultyModel]:
    """Return the models that have statistics, best first: the live one, or else one before it."""
    models = collection.difficulty_models.all()
    # A later one is from a rebuild of release 1 that was killed while it stored the rows.
    live = models.filter(live=True).values("pk")
    return models.filter(pk__lte=live, report__has_key="cases").order_by("-pk")


def unevaluated(collection: Collection) -> Conflict:
    """Return the refusal for a collection that has no statistics."""
    name = quoted(collection.name)
    if not live_model(collection):
        return Conflict(f"{name} has not been analysed yet. Import cases, or rebuild it.")
    if not collection.cases.active().exists():
        return Conflict(f"Every case of {name} is retired. Restore one, or import more.")
    if follow_ups(STATISTICS, collection.subject).unfinished().exists():
        return Conflict(f"The statistics of {name} are being computed. Try again shortly.")
    return Conflict(f"The statistics of {name} could not be computed. Rebuild it.")


def live_difficulties(collection: Collection) -> QuerySet[CaseDifficulty]:
    rows = CaseDifficulty.objects.filter(
        model__collection=collection, model__live=True, case__retired=False
    )
    rows = rows.annotate(contradicted=ExpressionWrapper(_CONTRADICTED, BooleanField()))
    return rows.select_related("case__label", "case__patient").defer("case__features", "panels")


def listed_cases(collection: Collection, shown: str, search: str = "") -> QuerySet[CaseDifficulty]:
    """Return one of LISTS, narrowed to the cases or patients whose name holds `search`."""
    rows = live_difficulties(collection)
    if search := search.replace("\0", "").strip():
        rows = rows.filter(
            Q(case__name__icontains=search) | Q(case__patient__pseudonym__icontains=search)
        )
    if shown == "contradicted":
        rows = rows.filter(_CONTRADICTED)
    return rows.prefetch_related("case__media").order_by(_ORDER[shown], "case__name")


def evaluation(collection: Collection) -> dict[str, Any]:
    found = evaluated_models(collection).values_list("report", "answer_check", "live").first()
    if not found:
        raise unevaluated(collection)
    report, check, live = found
    classes = [
        {"name": each["name"], "positive": each["positive"]}
        for each in renamed(report["classes"], collection.pk)
    ]
    return {
        "collection": collection.name,
        "synthetic": collection.synthetic,
        **report,
        "trust": verdicts(report, check)[0],
        "classes": classes,
        "trainees": check,
        "outdated": not live,
    }


def reader_confusion(collection: Collection) -> Confusion | None:
    """Return all readers' votes by true and chosen class, as last analysed."""
    models = evaluated_models(collection)
    found = models.values_list("report__classes", "report__difficulty__all__confusion").first()
    if not found or not found[1]:
        return None
    return named_confusion(renamed(found[0], collection.pk), found[1])


def case_rows(collection: Collection) -> Iterator[Sequence[Any]]:
    """Yield a row for each active case. One that is not yet analysed has no figures."""
    yield list(_COLUMNS)
    active = collection.cases.active()
    live = CaseDifficulty.objects.filter(model__live=True, case__in=active)
    analysed = {row[0]: row for row in live.values_list(*_COLUMNS.values())}
    facts = active.values_list("name", "patient__pseudonym", "label__name", "subtype__name")
    for row in sorted(facts):
        yield analysed.get(row[0]) or (*row, *[None] * (len(_COLUMNS) - len(row)))

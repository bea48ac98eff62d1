"""Loading what the dashboard shows. Its statistics were computed when the model was fitted."""

from django.urls import reverse

from cases.models import Collection
from difficulty.core.dashboard.exhibits import EXHIBITS, figure
from difficulty.core.dashboard.study import Study, StudyCase

_COLUMNS = (
    *("case__name", "case", "case__patient__pseudonym", "case__label__positive"),
    *("alpha", "beta", "difficulty", "panels"),
)


def load_study(collection: Collection, panel_name: str = "all") -> Study | None:
    """None until the collection has been analysed. A panel with no ratings gives way to "all"."""
    if not (model := collection.difficulty_models.filter(live=True).first()):
        return None
    rated = model.report["difficulty"].get(panel_name, {}).get("cases")
    return Study(
        model.report,
        panel_name if rated else "all",
        sorted(StudyCase(*row) for row in model.cases.values_list(*_COLUMNS)),
        dict(collection.labels.values_list("positive", "name")),
        collection.synthetic,
    )


def linked_scatter(study: Study) -> str:
    urls = {p.case.id: reverse("difficulty:case", args=[p.case.id]) for p in study.points()}
    return figure(EXHIBITS["scatter"], study, urls)

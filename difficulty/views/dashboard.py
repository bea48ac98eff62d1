from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from cases.access import managed_collection
from cases.models import Collection
from common.web.pages import csv_download, download, paginate
from difficulty.core import names
from difficulty.core.dashboard.exhibits import EXHIBITS, Exhibit, figure
from difficulty.core.dashboard.study import Study
from difficulty.core.dashboard.tables import class_subsets, setting_text
from difficulty.services.dashboard import linked_scatter, load_study


@require_safe
def dashboard(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    study = load_study(collection, request.GET.get("readers", "all"))
    context: dict[str, Any] = {"collection": collection, "study": study, "exhibits": EXHIBITS}
    if study and study.panel["cases"]:
        context |= _tables(study)
        context |= {"scatter": linked_scatter(study), "page": paginate(request, study.readers)}
    return render(request, "difficulty/dashboard.html", context)


@require_safe
def exhibit_figure(request: HttpRequest, collection_id: int, name: str) -> HttpResponse:
    exhibit, study, file_name = _exhibit(request, managed_collection(request, collection_id), name)
    return download(figure(exhibit, study), f"{file_name}.svg", "image/svg+xml")


@require_safe
def exhibit_data(request: HttpRequest, collection_id: int, name: str) -> HttpResponse:
    exhibit, study, file_name = _exhibit(request, managed_collection(request, collection_id), name)
    return csv_download(exhibit.rows(study), f"{file_name}.csv")


def _exhibit(request: HttpRequest, collection: Collection, name: str) -> tuple[Exhibit, Study, str]:
    exhibit = EXHIBITS.get(name)
    if not exhibit or not (study := load_study(collection, request.GET.get("readers", "all"))):
        raise Http404
    parts = [study.synthetic and "synthetic", collection.name, name]
    parts.append(exhibit.by_panel and study.panel_name)
    return exhibit, study, "-".join(part for part in parts if part)


def _tables(study: Study) -> dict[str, Any]:
    """The stored figures under their titles, in reading order."""
    panel = study.panel
    return {
        "panel": panel,
        "panels": [(name, names.PANELS[name], row) for name, row in study.rated_panels.items()],
        "correlations": [
            (title, panel["correlations"][name]) for name, title in names.PREDICTIONS.items()
        ],
        "within_class": [
            (f"{title}: {names.SHORT_NAMES[name]}", panel["within_class"][subset][name])
            for subset, title in class_subsets(study).items()
            for name in names.WITHIN_CLASS
        ],
        "terms": [
            (names.ATTRIBUTES[term["name"]], setting_text(term["setting"]), term)
            for term in panel["terms"]
        ],
        "paper_folds": [
            (names.ESTIMATORS[name], count) for name, count in sorted(panel["paper_folds"].items())
        ],
    }

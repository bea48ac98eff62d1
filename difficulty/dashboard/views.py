"""The dashboard's page and downloads. Its statistics were computed by background jobs."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from accounts.audit.recording import exported
from cases.access import managed_collection
from cases.models import Collection
from cases.rebuilds import STATISTICS, follow_ups, unfinished_rebuilds
from common.web.pages import csv_download, download, paginate
from difficulty.dashboard.exhibits import EXHIBITS, Exhibit, figure
from difficulty.dashboard.study import ImpliedPoint, Study, StudyCase
from difficulty.dashboard.tables import class_correlations, setting_text
from difficulty.lists import evaluated_models, live_model, unevaluated
from difficulty.prediction import names
from difficulty.prediction.answer_check import ANSWER_CORRELATIONS
from difficulty.prediction.trust import verdicts
from ratings.models import Rating, RatingCount
from retrieval.classes import NO_SPLIT, named_confusion, renamed

_COLUMNS = (
    *("case__name", "case", "case__patient__pseudonym", "case__label"),
    *("alpha", "beta", "predicted", "difficulty", "panels"),
)


@require_safe
def dashboard(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    asked = request.GET.get("readers", "all")
    progress = _progress(collection)  # first, so that a change meanwhile reloads the page
    study = load_study(collection, asked)
    context: dict[str, Any] = {
        **progress,
        "study": study,
        "exhibits": EXHIBITS,
        "no_split": NO_SPLIT,
        "vote_confusion": study
        and named_confusion(study.classes, study.report["retrieval"]["confusion"]),
    }
    if study:
        context |= _verdicts(study)
    if study and study.panel["cases"]:
        context |= _tables(study)
        context |= {"scatter": linked_scatter(study), "page": paginate(request, study.readers)}
        if asked != study.panel_name:
            context["unrated_panel"] = names.PANELS.get(asked)
    else:
        context["unanalysed_ratings"] = any(
            model.objects.filter(case__collection=collection).exists()
            for model in (Rating, RatingCount)
        )
    return render(request, "difficulty/dashboard.html", context)


@require_safe
def poll(request: HttpRequest, collection_id: int) -> HttpResponse:
    """Reload the dashboard once it has other statistics to show, or none are coming."""
    progress = _progress(managed_collection(request, collection_id))
    if progress["refitting"] and request.GET.get("shown") == str(progress["shown"]):
        return render(request, "difficulty/_dashboard_progress.html", progress)
    return HttpResponse(headers={"HX-Refresh": "true"})


def _progress(collection: Collection) -> dict[str, Any]:
    # In the order of events, so that no change falls between two of these queries.
    rebuilding = unfinished_rebuilds(collection).exists()
    evaluating = follow_ups(STATISTICS, collection.subject).unfinished().exists()
    shown = evaluated_models(collection).values_list("pk", flat=True).first()
    live = live_model(collection)
    behind = live is not None and live.pk != shown
    return {
        "collection": collection,
        "shown": shown or 0,
        "behind": behind,  # the levels in use have no statistics
        "all_retired": live and not rebuilding and not collection.cases.active().exists(),
        "refitting": rebuilding or (evaluating and behind),
    }


@require_safe
def exhibit_figure(request: HttpRequest, collection_id: int, name: str) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    exhibit, study, file_name = _exhibit(request, collection, name)
    file = download(figure(exhibit, study), f"{file_name}.svg", "image/svg+xml")
    if request.headers.get("Accept", "").startswith("image/"):  # the dashboard is showing it
        return file
    return exported(file, f"dashboard chart: {name}", collection)


@require_safe
def exhibit_data(request: HttpRequest, collection_id: int, name: str) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    exhibit, study, file_name = _exhibit(request, collection, name)
    file = csv_download(exhibit.rows(study), f"{file_name}.csv")
    return exported(file, f"dashboard table: {name}", collection)


def _exhibit(request: HttpRequest, collection: Collection, name: str) -> tuple[Exhibit, Study, str]:
    exhibit, study = EXHIBITS.get(name), load_study(collection, request.GET.get("readers", "all"))
    if exhibit and not study and live_model(collection):
        raise unevaluated(collection)
    if not exhibit or not study or not exhibit.applies(study):
        raise Http404
    parts = [study.synthetic and "synthetic", collection.name, name]
    parts += [exhibit.by_panel and study.panel_name, study.outdated and "outdated"]
    return exhibit, study, "-".join(part for part in parts if part)


def _verdicts(study: Study) -> dict[str, Any]:
    check = study.answer_check
    rows = [(title, check[name]) for name, title in ANSWER_CORRELATIONS.items()] if check else []
    return {"verdicts": verdicts(study.report, check), "check": check, "answer_correlations": rows}


def _tables(study: Study) -> dict[str, Any]:
    """Return the stored figures under their titles, in reading order."""
    panel = study.panel
    return {
        "panel": panel,
        "panel_title": names.PANELS[study.panel_name],
        "panels": [(name, names.PANELS[name], row) for name, row in study.rated_panels.items()],
        "correlations": [
            (title, panel["correlations"][name])
            for name, title in names.prediction_titles(study.has_split).items()
        ],
        "within_class": [
            (f"{title}: {names.SHORT_NAMES[name]}", row[name])
            for title, row in class_correlations(study)
            for name in names.WITHIN_CLASS
        ],
        "terms": [
            (
                "Diagnosis" if "class" in term["setting"] else names.ATTRIBUTES[term["name"]],
                setting_text(term["setting"], study) if "class" in term["setting"] else "",
                term,
            )
            for term in panel["terms"]
        ],
        "paper_folds": [
            (names.ESTIMATORS[name], count) for name, count in sorted(panel["paper_folds"].items())
        ],
    }


def load_study(collection: Collection, panel_name: str = "all") -> Study | None:
    """Load the latest statistics, if any. A panel with no ratings falls back to "all"."""
    if not (model := evaluated_models(collection).first()):
        return None
    rated = model.report["difficulty"].get(panel_name, {}).get("cases")
    cases = sorted(StudyCase(*row) for row in model.cases.values_list(*_COLUMNS))
    implied = {case: figures for case, *figures in model.implied or ()}
    return Study(
        model.report,
        panel_name if rated else "all",
        cases,
        dict(collection.labels.values_list("pk", "name")),
        renamed(model.report["classes"], collection.pk),
        collection.synthetic,
        model.answer_check,
        [ImpliedPoint(case, *implied[case.id]) for case in cases if case.id in implied],
        outdated=not model.live,
    )


def linked_scatter(study: Study) -> str:
    urls = {p.case.id: reverse("difficulty:case", args=[p.case.id]) for p in study.points()}
    return figure(EXHIBITS["scatter"], study, urls)

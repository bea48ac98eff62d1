"""The Retrieval tab: how well similar cases classify, by the method in use and by the others."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_GET, require_http_methods

from accounts.audit.recording import exported
from cases.access import managed_collection
from cases.models import Collection
from common.confusion import Confusion
from common.web.pages import csv_download, download
from retrieval.classes import NO_SPLIT, named_confusion
from retrieval.comparison import reports
from retrieval.comparison.methods.catalogue import METHODS, PLOTTED_AT_FIRST
from retrieval.comparison.reports import ComparisonReport, MethodReport
from retrieval.comparison.stages import is_comparing, request_comparison, why_not_comparable
from retrieval.evaluation import Evaluation, evaluate_index
from retrieval.lookup import live_index


@require_http_methods(["GET", "POST"])
def comparison(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    if request.method == "POST":
        request_comparison(collection)
        return redirect("retrieval:comparison", collection.pk)
    index, report = live_index(collection), reports.comparison_report(collection)
    evaluation = evaluate_index(index) if index else None
    context = {
        "collection": collection,
        "positive": evaluation and [c["name"] for c in evaluation.classes if c["positive"]],
        "evaluation": evaluation,
        "vote_chart": evaluation and _vote_chart(evaluation),
        "confusion": _class_confusion(evaluation),
        "subtype_confusion": _subtype_confusion(evaluation),
        "no_split": NO_SPLIT,
        "not_comparable": index and why_not_comparable(index),
        "comparing": is_comparing(collection),
        "report": report,
        "sections": [_section(request, report, u) for u in METHODS if report and report.of_unit(u)],
    }
    return render(request, "retrieval/comparison.html", context)


@require_GET
def chart(request: HttpRequest, collection_id: int, figure: str) -> HttpResponse:
    collection, svg = managed_collection(request, collection_id), None
    if figure == "vote":
        evaluation = _evaluation(collection)
        svg = _vote_chart(evaluation) if evaluation else None
    elif figure in ("accuracy", "roc"):
        report, methods = _compared(request, collection)
        svg = _methods_chart(figure, _plotted(request, methods), report)
    if not svg:
        raise Http404
    file = download(svg, f"{collection.name} retrieval {figure}.svg", "image/svg+xml")
    return exported(file, f"retrieval chart: {figure}", collection)


@require_GET
def table(request: HttpRequest, collection_id: int, figure: str) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    rows: Iterable[Sequence[Any]]
    match figure:
        case "vote" if evaluation := _evaluation(collection):
            rows = reports.roc_rows({"index": evaluation.roc})
        case "classes" if confusion := _class_confusion(_evaluation(collection)):
            rows = confusion.table()
        case "subtypes" if confusion := _subtype_confusion(_evaluation(collection)):
            rows = [["reference", *confusion.classes], *confusion.table()[1:]]
        case "confusions":
            report, methods = _compared(request, collection)
            rows = reports.confusion_rows(methods, report.classes)
        case "methods":
            rows = reports.method_rows(_compared(request, collection)[1])
        case "accuracy":
            rows = reports.accuracy_rows(_compared(request, collection)[1])
        case "roc":
            rows = reports.roc_rows({m.name: m.roc for m in _compared(request, collection)[1]})
        case _:
            raise Http404
    file = csv_download(rows, f"{collection.name} retrieval {figure}.csv")
    return exported(file, f"retrieval table: {figure}", collection)


def _evaluation(collection: Collection) -> Evaluation | None:
    index = live_index(collection)
    return evaluate_index(index) if index else None


def _class_confusion(evaluation: Evaluation | None) -> Confusion | None:
    return named_confusion(evaluation.classes, evaluation.confusion) if evaluation else None


def _subtype_confusion(evaluation: Evaluation | None) -> Confusion | None:
    subtypes = evaluation.subtypes if evaluation else None
    return Confusion(subtypes.names, subtypes.confusion) if subtypes else None


def _compared(
    request: HttpRequest, collection: Collection
) -> tuple[ComparisonReport, list[MethodReport]]:
    report = reports.comparison_report(collection)
    if not report or not (methods := report.of_unit(request.GET.get("unit", "case"))):
        raise Http404
    return report, methods


def _plotted(request: HttpRequest, methods: list[MethodReport]) -> list[MethodReport]:
    """Return the reference, and the methods that were ticked."""
    names = request.GET.getlist("plot") or PLOTTED_AT_FIRST
    return [m for m in methods if m.name in names or m.name == m.reference or m.unit != "case"]


def _section(request: HttpRequest, report: ComparisonReport, unit: str) -> dict[str, Any]:
    methods = report.of_unit(unit)
    plotted = _plotted(request, methods)
    names = [method.name for method in plotted]
    return {
        "unit": unit,
        "methods": methods,
        "plotted": names,
        "query": urlencode({"unit": unit, "plot": names}, doseq=True),
        "accuracy_chart": _methods_chart("accuracy", plotted, report),
        "roc_chart": _methods_chart("roc", plotted, report),
        "confusions": [
            (method.title, confusion)
            for method in plotted
            if (confusion := named_confusion(report.classes, method.confusion))
            and confusion.worth_showing
        ],
    }


def _vote_chart(evaluation: Evaluation) -> str | None:
    from retrieval.comparison.methods.charts import theta_chart

    return theta_chart(evaluation.roc, evaluation.theta) if evaluation.roc else None


def _methods_chart(
    figure: str, methods: list[MethodReport], report: ComparisonReport
) -> str | None:
    from retrieval.comparison.methods.charts import accuracy_chart, roc_chart

    if figure == "roc":
        return (
            roc_chart({method.title: method.roc for method in methods})
            if report.has_split
            else None
        )
    return accuracy_chart({m.title: m.accuracy_by_k or [m.accuracy] for m in methods}, report.k)

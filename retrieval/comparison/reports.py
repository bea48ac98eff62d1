"""A stored comparison as figures, for the page, the API and the command alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np

from cases.models import Collection
from retrieval.classes import StoredClass, diagnoses_of, has_split, renamed
from retrieval.comparison.methods.catalogue import METHODS
from retrieval.comparison.methods.outcomes import holm, mcnemar
from retrieval.lookup import live_index
from retrieval.models import MethodResult
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.voting import NO_CLASS, Calls, Roc, class_confusion, figures, roc


@dataclass(frozen=True)
class MethodReport:
    name: str
    title: str
    unit: str  # what is classified: "case" or "subsequence"
    queries: int
    accuracy: float | None
    sensitivity: float | None
    specificity: float | None
    auc: float | None
    reference: str  # the method that this one is tested against
    gained: int
    lost: int
    mcnemar_p: float
    holm_p: float
    accuracy_by_k: list[float | None]
    roc: Roc | None
    confusion: list[list[int]] | None


@dataclass(frozen=True)
class ComparisonReport:
    finished_at: datetime
    up_to_date: bool
    k: int
    theta: float
    methods: list[MethodReport]
    omissions: list[str]
    classes: list[StoredClass]

    @property
    def has_split(self) -> bool:
        return has_split(self.classes)

    def of_unit(self, unit: str) -> list[MethodReport]:
        return [method for method in self.methods if method.unit == unit]


def comparison_report(collection: Collection) -> ComparisonReport | None:
    finished = collection.comparisons.exclude(finished_at=None)
    comparison = finished.prefetch_related("results").first()
    if not comparison or not comparison.finished_at:
        return None
    results = {result.name: result for result in comparison.results.all()}
    index, parameters = live_index(collection), comparison.method
    methods: list[MethodReport] = []
    for unit, titles in METHODS.items():
        if present := [results[name] for name in titles if name in results]:
            methods += _reports(unit, present, diagnoses_of(comparison.classes))
    return ComparisonReport(
        comparison.finished_at,
        bool(index and index.digest == comparison.index_digest),
        parameters.vote_k,
        parameters.theta,
        methods,
        comparison.omissions,
        renamed(comparison.classes, collection.pk),
    )


def method_rows(methods: Sequence[MethodReport]) -> Iterator[Sequence[Any]]:
    columns = "name", "unit", "queries", "accuracy", "sensitivity", "specificity", "auc"
    tests = "reference", "gained", "lost", "mcnemar_p", "holm_p"
    yield *columns, *tests
    for method in methods:
        yield [getattr(method, column) for column in (*columns, *tests)]


def accuracy_rows(methods: Sequence[MethodReport]) -> Iterator[Sequence[Any]]:
    yield "name", "k", "accuracy"
    for method in methods:
        if not method.accuracy_by_k:
            yield method.name, None, method.accuracy
        for k, accuracy in enumerate(method.accuracy_by_k, 1):
            yield method.name, k, accuracy


def roc_rows(curves: dict[str, Roc | None]) -> Iterator[Sequence[Any]]:
    yield "name", "theta", "sensitivity", "specificity"
    for name, curve in curves.items():
        if curve:
            points = np.column_stack([curve.theta, curve.sensitivity, curve.specificity])
            for theta, *rates in points.tolist():
                yield name, theta if np.isfinite(theta) else None, *rates


def confusion_rows(
    methods: Sequence[MethodReport], classes: Sequence[StoredClass]
) -> Iterator[Sequence[Any]]:
    yield "name", "diagnosis", "called", "queries"
    for method in methods:
        for true, counts in zip(classes, method.confusion or (), strict=False):
            for called, count in zip(classes, counts, strict=True):
                yield method.name, true["name"], called["name"], count


def _reports(unit: str, results: list[MethodResult], classes: Diagnoses) -> Iterator[MethodReport]:
    truth = replace(classes, classes=np.array(results[0].truth, int))
    calls = [Calls(np.array(r.called, int), np.array(r.scores, float)) for r in results]
    right = [own.classes == truth.classes for own in calls]
    both = [(own.classes != NO_CLASS) & (calls[0].classes != NO_CLASS) for own in calls]
    tests = [mcnemar(own[rows], right[0][rows]) for own, rows in zip(right, both, strict=True)]
    corrected = [1.0, *holm([test.p for test in tests[1:]])]
    for row, result in enumerate(results):
        found = figures(calls[row], truth)
        yield MethodReport(
            name=result.name,
            title=METHODS[unit][result.name],
            unit=unit,
            queries=found.cases,
            accuracy=found.accuracy,
            sensitivity=found.sensitivity,
            specificity=found.specificity,
            auc=found.auc,
            reference=results[0].name,
            gained=tests[row].gained,
            lost=tests[row].lost,
            mcnemar_p=tests[row].p,
            holm_p=corrected[row],
            accuracy_by_k=result.accuracy_by_k,
            roc=roc(calls[row].scores, truth.positive),
            confusion=class_confusion(calls[row], truth),
        )

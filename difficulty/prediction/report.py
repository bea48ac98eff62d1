"""The figures of `evaluate` and the dashboard, as plain data that JSON can hold."""

from dataclasses import asdict
from typing import Any

import numpy as np

from common.arrays import Integers
from difficulty.prediction.inputs import IndexedCases
from difficulty.prediction.readings import (
    ANONYMOUS,
    EXPERTISES,
    Readings,
    fleiss_kappa,
    kappa_with_others,
    noise_ceiling,
    reader_figures,
)
from difficulty.prediction.trust import assess_trust
from difficulty.prediction.validation import PanelFit
from retrieval.similarity.diagnoses import Diagnoses

_HEADLINES = ("alpha", "paper", "predictor", "class_only")


def build_report(
    indexed: IndexedCases, readings: Readings, reader_names: list[str], panels: dict[str, PanelFit]
) -> dict[str, Any]:
    return {
        "cases": len(indexed.patients),
        "patients": len(np.unique(indexed.patients)),
        "trust": asdict(assess_trust(panels["all"].validation)),
        "ratings": _ratings(readings, indexed.classes),
        "difficulty": {
            name: _panel(fit, readings.panel(name), indexed.diagnoses)
            for name, fit in panels.items()
        },
        "readers": _readers(readings, reader_names, indexed.diagnoses),
    }


def _panel(fit: PanelFit, readings: Readings, diagnoses: Diagnoses) -> dict[str, Any]:
    correlations, classes = fit.validation.correlations, diagnoses.classes
    return {
        **{f"{name}_r": correlations[name].pearson.value for name in _HEADLINES},
        "ceiling": noise_ceiling(readings, classes),
        **asdict(fit.validation),
        "ratings": _ratings(readings, classes),
        "performance": asdict(reader_figures(readings, diagnoses)),
        "confusion": None if diagnoses.is_binary else readings.confusion(classes).tolist(),
    }


def _ratings(readings: Readings, classes: Integers) -> dict[str, Any]:
    named = readings.reader != ANONYMOUS
    # Counts do not say who voted, only that there were as many readers as the fullest case has.
    anonymous = readings.where(~named).tally(classes).readers.max(initial=0)
    return {
        "count": int(readings.readers.sum()),
        "wrong": int(readings.wrong(classes).sum()),
        "readers": len(np.unique(readings.reader[named])) + int(anonymous),
        "kappa": fleiss_kappa(readings),
    }


def _readers(readings: Readings, names: list[str], diagnoses: Diagnoses) -> list[dict[str, Any]]:
    votes = readings.votes_by_case()
    rows = []
    order = np.argsort(readings.reader, kind="stable")
    starts = np.searchsorted(readings.reader[order], np.arange(len(names) + 1))
    for number, name in enumerate(names):
        own = readings.where(order[starts[number] : starts[number + 1]])
        rows.append(
            {
                "name": name,
                "expertise": EXPERTISES[own.expertise[0]],
                **asdict(reader_figures(own, diagnoses)),
                "kappa": kappa_with_others(own, votes),
            }
        )
    return rows

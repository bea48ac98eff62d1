"""The figures of `evaluate` and the dashboard, as plain data that JSON can hold."""

from dataclasses import asdict
from typing import Any

import numpy as np

from common.arrays import Flags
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

_HEADLINES = ("alpha", "paper", "predictor", "class_only")


def build_report(
    indexed: IndexedCases, readings: Readings, reader_names: list[str], panels: dict[str, PanelFit]
) -> dict[str, Any]:
    return {
        "cases": len(indexed.patients),
        "patients": len(np.unique(indexed.patients)),
        "trust": asdict(assess_trust(panels["all"].validation)),
        "ratings": _ratings(readings, indexed.positive),
        "difficulty": {
            name: _panel(fit, readings.panel(name), indexed.positive)
            for name, fit in panels.items()
        },
        "readers": _readers(readings, reader_names, indexed.positive),
    }


def _panel(fit: PanelFit, readings: Readings, positive: Flags) -> dict[str, Any]:
    correlations = fit.validation.correlations
    return {
        **{f"{name}_r": correlations[name].pearson.value for name in _HEADLINES},
        "ceiling": noise_ceiling(readings, positive),
        **asdict(fit.validation),
        "ratings": _ratings(readings, positive),
        "performance": asdict(reader_figures(readings, positive)),
    }


def _ratings(readings: Readings, positive: Flags) -> dict[str, Any]:
    named = readings.reader != ANONYMOUS
    # Counts do not say who voted, only that there were as many readers as the fullest case has.
    anonymous = readings.where(~named).tally(positive).readers.max(initial=0)
    return {
        "count": int(readings.readers.sum()),
        "wrong": int(readings.wrong(positive).sum()),
        "readers": len(np.unique(readings.reader[named])) + int(anonymous),
        "kappa": fleiss_kappa(readings),
    }


def _readers(readings: Readings, names: list[str], positive: Flags) -> list[dict[str, Any]]:
    readers = readings.by_case(readings.readers, len(positive))
    votes = readings.by_case(readings.positive_votes, len(positive))
    rows = []
    order = np.argsort(readings.reader, kind="stable")
    starts = np.searchsorted(readings.reader[order], np.arange(len(names) + 1))
    for number, name in enumerate(names):
        own = readings.where(order[starts[number] : starts[number + 1]])
        rows.append(
            {
                "name": name,
                "expertise": EXPERTISES[own.expertise[0]],
                **asdict(reader_figures(own, positive)),
                "kappa": kappa_with_others(own, readers, votes),
            }
        )
    return rows

"""The data behind each figure: rows for a spreadsheet, header first."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from difficulty.dashboard.study import BINS, EDGES, Study
from difficulty.prediction.names import PREDICTIONS, WITHIN_CLASS

Rows = Iterator[Sequence[Any]]
_BOUNDS = [(round(float(EDGES[i]), 1), round(float(EDGES[i + 1]), 1)) for i in range(BINS)]
_CORRELATION = (
    *("cases", "pearson", "pearson_low", "pearson_high"),
    *("spearman", "spearman_low", "spearman_high", "p"),
)
_PERFORMANCE = ("accuracy", "sensitivity", "specificity")


def points(study: Study) -> Rows:
    yield (
        *("case", "patient", "diagnosis", "ratings", "wrong", "observed"),
        *("predicted", "residual", "paper", "alpha", "beta"),
    )
    for point in study.points():
        case = point.case
        yield (
            *(case.name, case.patient, study.labels[case.label], point.readers, point.wrong),
            *(point.observed, point.predicted, point.observed - point.predicted),
            *(point.paper, case.alpha, case.beta),
        )


def implied_points(study: Study) -> Rows:
    yield (
        *("case", "patient", "diagnosis", "answers", "wrong", "predicted", "implied"),
        *("predicted_within_class", "implied_within_class"),
    )
    for point, centred in zip(study.implied, study.predicted_within_class().tolist(), strict=True):
        case = point.case
        yield (
            *(case.name, case.patient, study.labels[case.label], point.answers, point.wrong),
            *(case.predicted, point.implied, centred, point.within_class),
        )


def joint_histogram(study: Study) -> Rows:
    yield "predicted_from", "predicted_to", "observed_from", "observed_to", "cases"
    for (predicted, observed), count in np.ndenumerate(study.joint_histogram()):
        yield *_BOUNDS[predicted], *_BOUNDS[observed], int(count)


def error_histogram(study: Study) -> Rows:
    yield "readers", "observed_from", "observed_to", "cases"
    for name, counts in study.error_histograms().items():
        for bounds, count in zip(_BOUNDS, counts.tolist(), strict=True):
            yield name, *bounds, count


def difficulty_histogram(study: Study) -> Rows:
    yield "diagnosis", "difficulty_from", "difficulty_to", "cases"
    for label, counts in study.difficulty_histograms().items():
        for bounds, count in zip(_BOUNDS, counts.tolist(), strict=True):
            yield study.labels[label], *bounds, count


def correlations(study: Study) -> Rows:
    yield "readers", "prediction", *_CORRELATION, "ceiling"
    for readers, panel in study.rated_panels.items():
        for name in PREDICTIONS:
            yield readers, name, *_correlation(panel["correlations"][name]), panel["ceiling"]


def within_class(study: Study) -> Rows:
    yield "diagnosis", "prediction", *_CORRELATION
    for title, row in class_correlations(study):
        for name in WITHIN_CLASS:
            yield title, name, *_correlation(row[name])


def class_correlations(study: Study) -> list[tuple[str, dict[str, Any]]]:
    """Return the correlations within the classes under their titles: pooled, then each alone."""
    pooled = "All, pooled" if len(study.classes) > 2 else "Both, pooled"
    names = (each["name"] for each in study.classes)
    panel = study.panel
    return [(pooled, panel["within_class"]["both"]), *zip(names, panel["by_class"], strict=True)]


def calibration(study: Study) -> Rows:
    columns = "cases", "ratings", "wrong", "predicted", "observed", "margin"
    yield columns
    for row in study.panel["calibration"]:
        yield [row[column] for column in columns]


def coefficients(study: Study) -> Rows:
    yield "model", "attribute", "setting", "coefficient", "scale", "support"
    panel = study.panel
    for term in panel["terms"]:
        chosen = setting_text(term["setting"], study)
        yield "predictor", term["name"], chosen, term["coefficient"], "log odds", term["support"]
    scale = "error rate" if panel["paper_estimator"] == "huber" else "log odds"
    names = "intercept", "alpha", "beta"
    for name, value in zip(names, panel["paper_coefficients"] or (), strict=False):
        yield "paper", name, "", value, scale, None


def setting_text(setting: dict[str, float], study: Study) -> str:
    if "class" in setting:
        return study.classes[int(setting["class"])]["name"]
    return ", ".join(f"{name} = {value:g}" for name, value in sorted(setting.items()))


def readers(study: Study) -> Rows:
    estimates = [f"{name}{part}" for name in _PERFORMANCE for part in ("", "_low", "_high")]
    yield "reader", "expertise", "cases", *estimates, "kappa_with_others"
    for reader in study.readers:
        values = [value for name in _PERFORMANCE for value in _estimate(reader[name])]
        yield reader["name"], reader["expertise"], reader["cases"], *values, reader["kappa"]


def confusion(study: Study) -> Rows:
    yield from study.confusion.table() if study.confusion else ()


def _correlation(row: dict[str, Any]) -> Sequence[Any]:
    return row["cases"], *_estimate(row["pearson"]), *_estimate(row["spearman"]), row["p"]


def _estimate(estimate: dict[str, Any]) -> Sequence[Any]:
    return estimate["value"], estimate["low"], estimate["high"]

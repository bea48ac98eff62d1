"""The dashboard's figures. Each function draws one on the axes that it is given."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter

from common.arrays import Integers
from common.charts import ACCENT, INK, MUTED, NEGATIVE, POSITIVE
from difficulty.dashboard.study import BINS, EDGES, Point, Study
from difficulty.dashboard.tables import class_subsets
from difficulty.prediction.names import PANELS, PREDICTIONS, SHORT_NAMES, WITHIN_CLASS

MOST_POINTS = 2000
_PREDICTED, _OBSERVED = "Predicted difficulty", "Readers who were wrong"
# Shapes differ as well as colours, for print in grey.
_CLASS_STYLE = {True: (POSITIVE, "^"), False: (NEGATIVE, "o")}
_PANEL_STYLE = {"all": (INK, "o"), "expert": (ACCENT, "s"), "non_expert": ("#b0851a", "D")}
_GUIDE: Any = {"color": MUTED, "linewidth": 0.8, "linestyle": "--", "zorder": 0.8}
_LEGEND: Any = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 3, "columnspacing": 1.2}


def scatter(axes: Axes, study: Study) -> None:
    """Plot predicted against observed. Each point links to `#<case id>`, resolved by the page."""
    _points(axes, study, lambda point: point.observed)
    axes.axline((0, 0), slope=1, **_GUIDE)
    _percent_axes(axes, _PREDICTED, _OBSERVED)


def residuals(axes: Axes, study: Study) -> None:
    _points(axes, study, lambda point: point.observed - point.predicted)
    axes.axhline(0, **_GUIDE)
    _percent_axes(axes, _PREDICTED, "Observed minus predicted")


def joint_histogram(axes: Axes, study: Study) -> None:
    counts = study.joint_histogram()
    depth = np.sqrt(counts / max(counts.max(), 1))  # so that rare cells still show
    shades = LinearSegmentedColormap.from_list("cases", ["white", ACCENT])
    axes.pcolormesh(EDGES, EDGES, depth.T, cmap=shades, vmin=0, vmax=1)
    for x, y in np.argwhere(counts):
        colour = "white" if depth[x, y] > 0.7 else INK
        centre = (x + 0.5) / BINS, (y + 0.5) / BINS
        axes.text(*centre, str(counts[x, y]), ha="center", va="center", color=colour, size=9)
    axes.plot([0, 1], [0, 1], **_GUIDE | {"zorder": 2, "alpha": 0.4})
    _percent_axes(axes, _PREDICTED, _OBSERVED)


def error_histogram(axes: Axes, study: Study) -> None:
    histograms = study.error_histograms().items()
    series = [(PANELS[name], _PANEL_STYLE[name][0], bars) for name, bars in histograms]
    _bars(axes, series, _OBSERVED)


def difficulty_histogram(axes: Axes, study: Study) -> None:
    series = [
        (study.classes[positive], _CLASS_STYLE[positive][0], bars)
        for positive, bars in study.difficulty_histograms().items()
    ]
    _bars(axes, series, "Working difficulty")


def correlations(axes: Axes, study: Study) -> None:
    series = []
    for name, panel in study.rated_panels.items():
        estimates = [panel["correlations"][prediction]["pearson"] for prediction in PREDICTIONS]
        ceiling = {"value": panel["ceiling"], "low": None}
        series.append((PANELS[name], _PANEL_STYLE[name], [*estimates, ceiling]))
    _forest(axes, [*(SHORT_NAMES[name] for name in PREDICTIONS), "Noise ceiling"], series)


def within_class(axes: Axes, study: Study) -> None:
    styles = {"both": (INK, "s"), "positive": _CLASS_STYLE[True], "negative": _CLASS_STYLE[False]}
    table = study.panel["within_class"]
    series = [
        (title, styles[subset], [table[subset][name]["pearson"] for name in WITHIN_CLASS])
        for subset, title in class_subsets(study).items()
    ]
    _forest(axes, [SHORT_NAMES[name] for name in WITHIN_CLASS], series)


def calibration(axes: Axes, study: Study) -> None:
    rows = study.panel["calibration"]
    predicted, observed, margin = (
        np.array([row[key] or 0 for row in rows]) for key in ("predicted", "observed", "margin")
    )
    reach = [np.minimum(margin, observed), np.minimum(margin, 1 - observed)]
    axes.errorbar(predicted, observed, reach, fmt="o-", color=ACCENT, linewidth=1, capsize=3)
    axes.axline((0, 0), slope=1, **_GUIDE)
    _percent_axes(axes, "Mean predicted difficulty", "Ratings that were wrong")


def coefficients(axes: Axes, study: Study) -> None:
    terms = study.panel["terms"]
    names = [SHORT_NAMES[term["name"]] for term in terms]
    axes.barh(names, [term["coefficient"] for term in terms], height=0.55, color=ACCENT)
    axes.axvline(0, **_GUIDE)
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    axes.set_xlabel("Log odds of an error, per standard deviation")


def readers(axes: Axes, study: Study) -> None:
    handles, titles = [], []
    for expertise in ("expert", "non_expert", ""):
        pairs = [
            (reader["specificity"]["value"], reader["sensitivity"]["value"])
            for reader in study.readers
            if reader["expertise"] == expertise
        ]
        if pairs := [pair for pair in pairs if None not in pair]:
            colour, marker = _PANEL_STYLE[expertise or "all"]
            x, y = np.array(pairs).T
            handles.append(axes.scatter(x, y, 45, color=colour, marker=marker, alpha=0.75))
            titles.append(PANELS.get(expertise, "Expertise not stated"))
    axes.plot([0, 1], [1, 0], **_GUIDE)
    axes.legend(handles, titles, **_LEGEND)
    _percent_axes(axes, "Specificity", "Sensitivity")


def _points(axes: Axes, study: Study, height: Callable[[Point], float]) -> None:
    points = study.points()
    generator = np.random.default_rng(0)
    if len(points) > MOST_POINTS:
        points = [points[i] for i in sorted(generator.choice(len(points), MOST_POINTS, False))]
    area = 34 if len(points) < 300 else 14
    handles = []
    for positive in study.classes:
        own = [point for point in points if point.case.positive == positive]
        # Few readers give few different error rates, and points would hide one another.
        heights = np.array([height(p) for p in own]) + generator.uniform(-0.012, 0.012, len(own))
        colour, marker = _CLASS_STYLE[positive]
        x = [point.predicted for point in own]
        axes.scatter(
            x, heights, area, color=colour, marker=marker, alpha=0.7, linewidths=0
        ).set_urls([f"#{point.case.id}" for point in own])
        handles.append(axes.scatter([], [], 34, color=colour, marker=marker, linewidths=0))
    axes.legend(handles, list(study.classes.values()), **_LEGEND)


def _bars(axes: Axes, series: list[tuple[str, str, Integers]], label: str) -> None:
    width = 0.8 / BINS / len(series)
    handles = [
        axes.bar(EDGES[:-1] + 0.1 / BINS + place * width, counts, width, align="edge", color=colour)
        for place, (_, colour, counts) in enumerate(series)
    ]
    axes.legend(handles, [title for title, _, _ in series], **_LEGEND)
    axes.set(xlabel=label, ylabel="Cases", xlim=(0, 1), xticks=EDGES)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(False, axis="x")


def _forest(
    axes: Axes, rows: list[str], series: list[tuple[str, tuple[str, str], list[dict[str, Any]]]]
) -> None:
    """Draw a forest plot: a row for each name, with each series' estimate and interval."""
    handles = []
    for place, (_, (colour, marker), estimates) in enumerate(series):
        heights = np.arange(len(rows)) + (place - (len(series) - 1) / 2) * 0.22
        values = np.array([estimate["value"] for estimate in estimates], float)
        handles += axes.plot(values, heights, marker, color=colour, markersize=5)
        for height, estimate in zip(heights, estimates, strict=True):
            if estimate["low"] is not None:
                axes.hlines(height, estimate["low"], estimate["high"], colour, linewidth=1.2)
    axes.axvline(0, **_GUIDE)
    axes.set_yticks(range(len(rows)), rows)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Pearson’s r with readers’ error")
    axes.set_xlim(right=1)
    axes.grid(False, axis="y")
    axes.legend(handles, [title for title, _, _ in series], handletextpad=0, **_LEGEND)


def _percent_axes(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set(xlabel=x_label, ylabel=y_label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1))

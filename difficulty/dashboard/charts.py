"""The dashboard's figures. Each function draws one on the axes that it is given."""

from collections.abc import Callable
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter

from common.arrays import Integers
from common.charts import ACCENT, CLASS_STYLES, INK, MUTED, POSITIVE
from common.confusion import SHADES
from difficulty.dashboard.study import BINS, EDGES, Point, Study
from difficulty.dashboard.tables import class_correlations, setting_text
from difficulty.prediction.names import PANELS, PREDICTIONS, SHORT_NAMES, WITHIN_CLASS

MOST_POINTS = 2000
LONGEST_NAME = 34  # of a class, where a longer one would squeeze the plot out
_PREDICTED, _OBSERVED = "Predicted difficulty", "Readers who were wrong"
# Shapes differ as well as colours, for print in grey.
_PANEL_STYLE = {"all": (INK, "o"), "expert": (ACCENT, "s"), "non_expert": ("#b0851a", "D")}
_GUIDE: Any = {"color": MUTED, "linewidth": 0.8, "linestyle": "--", "zorder": 0.8}


def scatter(axes: Axes, study: Study) -> None:
    """Plot predicted against observed. Each point links to `#<case id>`, resolved by the page."""
    _points(axes, study, lambda point: point.observed)
    axes.axline((0, 0), slope=1, **_GUIDE)
    _percent_axes(axes, _PREDICTED, _OBSERVED)


def residuals(axes: Axes, study: Study) -> None:
    _points(axes, study, lambda point: point.observed - point.predicted)
    axes.axhline(0, **_GUIDE)
    _percent_axes(axes, _PREDICTED, "Observed minus predicted")


def trainees(axes: Axes, study: Study) -> None:
    _implied_points(axes, study, [(p.case.predicted, p.implied) for p in study.implied])
    _percent_axes(axes, _PREDICTED, "Difficulty for trainees")


def trainees_within_class(axes: Axes, study: Study) -> None:
    heights = (point.within_class for point in study.implied)
    _implied_points(axes, study, list(zip(study.predicted_within_class(), heights, strict=True)))
    axes.axhline(0, **_GUIDE)
    axes.axvline(0, **_GUIDE)
    _percent_axes(axes, "Predicted, less the diagnosis’s mean", "For trainees, less that mean")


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
    histograms = study.difficulty_histograms()
    series = [(name, colour, histograms[label]) for label, name, colour, _ in _classes(study)]
    _bars(axes, series, "Working difficulty")


def correlations(axes: Axes, study: Study) -> None:
    series = []
    for name, panel in study.rated_panels.items():
        estimates = [panel["correlations"][prediction]["pearson"] for prediction in PREDICTIONS]
        ceiling = {"value": panel["ceiling"], "low": None}
        series.append((PANELS[name], _PANEL_STYLE[name], [*estimates, ceiling]))
    _forest(axes, [*(SHORT_NAMES[name] for name in PREDICTIONS), "Noise ceiling"], series)


def within_class(axes: Axes, study: Study) -> None:
    rows = class_correlations(study)
    series = [
        (SHORT_NAMES[name], style, [row[name]["pearson"] for _, row in rows])
        for name, style in zip(WITHIN_CLASS, _PANEL_STYLE.values(), strict=True)
    ]
    _forest(axes, [_short(title) for title, _ in rows], series)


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
    names = [
        _short(setting_text(term["setting"], study))
        if "class" in term["setting"]
        else SHORT_NAMES[term["name"]]
        for term in terms
    ]
    axes.barh(range(len(terms)), [term["coefficient"] for term in terms], 0.55, color=ACCENT)
    _row_names(axes, names)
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
    _legend(axes, handles, titles)
    _percent_axes(axes, "Specificity", "Sensitivity")


def confusion(axes: Axes, study: Study) -> None:
    rows = study.confusion.rows if study.confusion else []
    for y, row in enumerate(rows):
        for x, cell in enumerate(row.cells):
            colour = ACCENT if cell.correct else POSITIVE
            axes.bar(x, 0.94, 0.94, y - 0.47, color=colour, alpha=cell.shade / SHADES / 2)
            axes.text(x, y, str(cell.answers.hits), ha="center", va="center", size=8)
    names = [_short(row.name) for row in rows]
    axes.set_xticks(range(len(rows)), [str(number + 1) for number in range(len(rows))])
    _row_names(axes, [f"{name} ({number})" for number, name in enumerate(names, 1)])
    axes.set(xlabel="Called", ylabel="True diagnosis")
    axes.invert_yaxis()
    axes.grid(False)


def _classes(study: Study) -> list[tuple[int, str, str, str]]:
    """Return each class's id, name, colour and marker."""
    styled = zip(study.labels.items(), cycle(CLASS_STYLES))
    return [(label, _short(name), *style) for (label, name), style in styled]


def _short(name: str) -> str:
    """Cut a long name in the middle, since classes often differ only at their ends."""
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _points(axes: Axes, study: Study, height: Callable[[Point], float]) -> None:
    points = study.points()
    generator = np.random.default_rng(0)
    if len(points) > MOST_POINTS:
        points = [points[i] for i in sorted(generator.choice(len(points), MOST_POINTS, False))]
    area = 34 if len(points) < 300 else 14
    handles = []
    classes = _classes(study)
    for label, _, colour, marker in classes:
        own = [point for point in points if point.case.label == label]
        # Few readers give few different error rates, and points would hide one another.
        heights = np.array([height(p) for p in own]) + generator.uniform(-0.012, 0.012, len(own))
        x = [point.predicted for point in own]
        axes.scatter(
            x, heights, area, color=colour, marker=marker, alpha=0.7, linewidths=0
        ).set_urls([f"#{point.case.id}" for point in own])
        handles.append(axes.scatter([], [], 34, color=colour, marker=marker, linewidths=0))
    _legend(axes, handles, [name for _, name, _, _ in classes])


def _implied_points(axes: Axes, study: Study, places: list[tuple[float, float]]) -> None:
    drawn = np.random.default_rng(0).permutation(len(places))[:MOST_POINTS]
    x, y = np.array(places)[drawn].T
    labels, answers = np.array([(p.case.label, p.answers) for p in study.implied])[drawn].T
    areas = (34 if len(places) < 300 else 14) * np.sqrt(answers / answers.mean())
    classes, handles = _classes(study), []
    for label, _, colour, marker in classes:
        own = labels == label
        style: Any = {"color": colour, "marker": marker, "linewidths": 0}
        axes.scatter(x[own], y[own], areas[own], alpha=0.7, **style)
        handles.append(axes.scatter([], [], 34, **style))
    _legend(axes, handles, [name for _, name, _, _ in classes])


def _bars(axes: Axes, series: list[tuple[str, str, Integers]], label: str) -> None:
    stacked = len(series) > 3  # side by side, the bars would be hairlines
    width = 0.8 / BINS / (1 if stacked else len(series))
    handles, left, bottom = [], EDGES[:-1] + 0.1 / BINS, np.zeros(BINS)
    for _, colour, counts in series:
        handles.append(axes.bar(left, counts, width, bottom, align="edge", color=colour))
        left, bottom = (left, bottom + counts) if stacked else (left + width, bottom)
    _legend(axes, handles, [title for title, _, _ in series])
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
    _row_names(axes, rows)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Pearson’s r with readers’ error")
    axes.set_xlim(right=1)
    axes.grid(False, axis="y")
    _legend(axes, handles, [title for title, _, _ in series])


def _legend(axes: Axes, handles: list[Any], titles: list[str]) -> None:
    """Put the legend above the whole figure, where its width cannot squeeze the plot."""
    columns, size = (2, 8) if max(map(len, titles), default=0) > 14 else (3, 10)
    spacing: Any = {"columnspacing": 1.2, "handlelength": 1.2, "handletextpad": 0.4}
    axes.figure.legend(
        handles, titles, loc="outside upper center", ncols=columns, fontsize=size, **spacing
    )


def _row_names(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names, size=8 if len(names) > 7 else 10)


def _percent_axes(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set(xlabel=x_label, ylabel=y_label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1))

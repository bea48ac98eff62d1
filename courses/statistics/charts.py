"""Charts of exams and trials, as SVG. Importing this loads matplotlib."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from common.charts import ACCENT, MUTED, POSITIVE, SERIES, chart
from courses.statistics.cusum import Cusum
from courses.statistics.learning_curves import Point


def cusum_chart(test: Cusum, outcomes: Sequence[bool], sittings: Mapping[str, int]) -> str:
    """Plot the LC-CUSUM scores. `sittings` holds the number of answers given in each."""

    def draw(axes: Axes) -> None:
        scores = [0.0, *test.scores(outcomes)]
        top = 1.2 * max(test.limit, *scores)
        axes.plot(scores, color=ACCENT)
        axes.axhline(test.limit, color=POSITIVE, linestyle="--", linewidth=1)
        axes.annotate("Limit", (0, test.limit), (4, 4), textcoords="offset points", color=POSITIVE)
        if signal := test.signal(outcomes):
            axes.plot(signal, scores[signal], "o", color=POSITIVE)
        start = 0
        for name, answers in sittings.items():
            axes.axvline(start, color=MUTED, linewidth=0.6)
            axes.text(start + answers / 2, top, name, color=MUTED, ha="center", va="top")
            start += answers
        axes.set(xlabel="Exam answers", ylabel="LC-CUSUM score")
        axes.set(xlim=(0, 1.01 * len(outcomes)), ylim=(-0.02 * top, top))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.grid(False, axis="x")

    return chart(draw, "LC-CUSUM score after each exam answer", (6, 2.6))


def sittings_chart(sittings: Sequence[str], accuracies: Sequence[Sequence[float]]) -> str:
    """Plot (trainees, sittings) accuracies, which are NaN where a sitting was not finished."""

    def draw(axes: Axes) -> None:
        table = np.ma.masked_invalid(accuracies)
        lines = axes.plot(table.T, color=MUTED, alpha=0.4, linewidth=1, marker="o", markersize=3)
        mean = axes.plot(table.mean(axis=0), color=ACCENT, linewidth=2.5, marker="o")
        axes.legend([lines[0], mean[0]], ["A trainee", "Mean"], loc="lower right")
        axes.set_xticks(range(len(sittings)), sittings)
        axes.set(ylabel="Accuracy", xlim=(-0.3, len(sittings) - 0.7))
        axes.set_ylim(min(table.min() - 0.1, 0.3), 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))

    return chart(draw, "Each trainee's accuracy at each sitting", (5.6, 3.4))


def curves_chart(curves: Mapping[str, Sequence[Point]], cases: int) -> str:
    """Plot each arm's learning curve, by its name. One with no points keeps its colour unused."""

    def draw(axes: Axes) -> None:
        for at, (name, points) in enumerate(curves.items()):
            if not points:
                continue
            first, last, _, value, low, high = np.array(points).T
            # Side by side, so that the intervals do not hide each other.
            middle = (first + last) / 2 + (at - (len(curves) - 1) / 2) * cases / 60
            axes.plot(middle, value, color=SERIES[at], marker="o^sD"[at], label=name)
            axes.vlines(middle, low, high, color=SERIES[at], linewidth=0.8)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2)
        axes.set(xlabel="Cases answered", ylabel="Expected accuracy", xlim=(0, cases + 1))
        axes.set_ylim(min(axes.get_ylim()[0], 0.5), 1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))

    return chart(draw, "Each arm's expected accuracy on the same cases, as it trained", (6, 3.8))

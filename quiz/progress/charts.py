"""The learning curve, as SVG. Importing this loads matplotlib."""

from collections.abc import Mapping
from dataclasses import astuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from common.charts import ACCENT, chart
from common.proportions import Estimate


def ability_chart(curve: Mapping[int, Estimate]) -> str:
    """Plot expected accuracy against the number of answers given."""

    def draw(axes: Axes) -> None:
        value, low, high = np.array([astuple(point) for point in curve.values()]).T
        axes.fill_between(list(curve), low, high, color=ACCENT, alpha=0.15, linewidth=0)
        axes.plot(list(curve), value, color=ACCENT, marker="o", markevery=[-1], markersize=5)
        axes.set(xlabel="Answers", ylabel="Expected accuracy", xlim=(0, None))
        axes.set_ylim(min(low.min(), 0.4), 1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))

    return chart(draw, "Ability after each answer, with its 95% interval", (5.6, 3.1))

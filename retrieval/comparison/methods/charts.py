"""Charts of retrieval methods. Importing this module loads matplotlib."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from common.charts import ACCENT, GRID, INK, MUTED, SERIES, chart
from retrieval.similarity.voting import Roc


def theta_chart(curve: Roc, theta: float) -> str:
    """Plot one ROC curve, with the threshold in use and two others marked on it."""

    def draw(axes: Axes) -> None:
        _roc_frame(axes)
        axes.plot(1 - curve.specificity, curve.sensitivity, color=ACCENT, linewidth=2)
        for marked, marker, colour in ((theta, "o", INK), (-0.5, "^", MUTED), (0.5, "v", MUTED)):
            at = np.argmax(curve.theta <= marked)
            label = f"θ = {marked:g}".replace("-", "−") + ", in use" * (marker == "o")
            if marker == "o" or marked != theta:
                point = 1 - curve.specificity[at], curve.sensitivity[at]
                axes.plot(*point, marker, color=colour, markersize=7, label=label, clip_on=False)
        axes.legend(loc="lower right")

    return chart(draw, "ROC curve of the neighbours’ vote as the threshold θ varies")


def roc_chart(curves: Mapping[str, Roc | None]) -> str:
    def draw(axes: Axes) -> None:
        _roc_frame(axes)
        for (name, curve), style in zip(curves.items(), _line_styles(), strict=False):
            if curve:
                axes.plot(1 - curve.specificity, curve.sensitivity, label=name, **style)
        _legend(axes)

    return chart(draw, "ROC curves of the retrieval methods", _size(len(curves)))


def accuracy_chart(accuracies: Mapping[str, Sequence[float | None]], vote_k: int) -> str:
    """Plot accuracy from k = 1 onwards. A method with a single value has no k, and is flat."""

    def draw(axes: Axes) -> None:
        largest = max(map(len, accuracies.values()))
        ks = np.arange(1, largest + 1)
        axes.axvline(vote_k, color=MUTED, linewidth=0.8, linestyle=":")
        for (name, values), style in zip(accuracies.items(), _line_styles(), strict=False):
            axes.plot(ks, np.broadcast_to(np.array(values, float), largest), label=name, **style)
        axes.set(xlabel="Neighbours that vote, k", ylabel="Accuracy")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        axes.set_ylim(top=min(1.005, axes.get_ylim()[1]))
        _legend(axes)

    return chart(draw, "Accuracy of the retrieval methods against k", _size(len(accuracies)))


def _roc_frame(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=GRID, linewidth=1.5)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(-0.01, 1), ylim=(0, 1.01))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


def _line_styles() -> list[dict[str, Any]]:
    """Return the line styles that both charts share. The first, the reference's, stands out."""
    # Three styles and eight colours repeat together only after 24 lines.
    pairs = zip(SERIES * 3, cycle(("-", "--", "-.")))
    others = [{"color": colour, "linestyle": style} for colour, style in pairs]
    return [{"color": INK, "linewidth": 2.6, "zorder": 3}, *others]


def _legend(axes: Axes) -> None:
    if axes.get_legend_handles_labels()[0]:
        axes.figure.legend(loc="outside lower center", ncols=2, fontsize=8.5, handlelength=2.6)


def _size(methods: int) -> tuple[float, float]:
    return 5.6, 3.9 + 0.1 * methods

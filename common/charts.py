"""One look for all charts, as SVG that a strict content security policy allows inline."""

import io
import re
import threading
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# For a light page. In dark mode components.css inverts a chart, so files and print stay light.
INK, MUTED, GRID = "#1c2b33", "#566872", "#e3e9ec"
ACCENT, POSITIVE, NEGATIVE = "#0f6674", "#b4532a", "#2b6cb0"
SERIES = (ACCENT, POSITIVE, NEGATIVE, "#7b52a1", "#6b7f1f", "#b0851a", "#b23a6f", MUTED)
# A colour and a marker for each of up to nine classes. Shapes differ too, for print in grey.
CLASS_STYLES = tuple(zip((NEGATIVE, POSITIVE, *SERIES[3:], ACCENT, INK), "o^sDvPX<>", strict=True))

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "endoquiz",
    "text.parse_math": False,  # a dollar sign in a name is not a formula
    "font.size": 11,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=SERIES),
    "grid.color": GRID,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
}
_SVG = "http://www.w3.org/2000/svg"
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_style_lock = threading.Lock()  # matplotlib's style is global

ElementTree.register_namespace("", _SVG)
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


def chart(draw: Callable[[Axes], object], title: str, size: tuple[float, float] = (5.6, 4)) -> str:
    """Draw on fresh axes and return SVG that is safe inline and is also a whole file."""
    buffer = io.StringIO()
    with _style_lock, matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.subplots())
        figure.savefig(buffer, format="svg")
    root = ElementTree.fromstring(_CONTROL_CHARACTERS.sub("", buffer.getvalue()))
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if not child.tag.endswith(("}style", "}metadata"))]
    for element in root.iter():
        _style_to_attributes(element)
    root.attrib |= {
        "class": "chart",
        "role": "group",
        "aria-label": _CONTROL_CHARACTERS.sub("", title),
        "font-family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif",
        "stroke-linejoin": "round",
    }
    return ElementTree.tostring(root, encoding="unicode")


def _style_to_attributes(element: ElementTree.Element) -> None:
    for declaration in element.attrib.pop("style", "").split(";"):
        name, _, value = (part.strip() for part in declaration.partition(":"))
        if name and name != "font-family":
            element.set(name, value)
    # Several charts share a page, and only definitions are referred to by id.
    if element.tag == f"{{{_SVG}}}g":
        element.attrib.pop("id", None)

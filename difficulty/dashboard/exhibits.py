"""The list of figures, each of which downloads as SVG and as the CSV of its data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from xml.etree import ElementTree

from difficulty.dashboard import tables
from difficulty.dashboard.study import Study
from difficulty.prediction.names import PANELS

_SVG = "{http://www.w3.org/2000/svg}"
_LINK = "{http://www.w3.org/1999/xlink}href"


@dataclass(frozen=True)
class Exhibit:
    name: str  # also of the function that draws it in charts.py
    title: str
    caption: str
    rows: Callable[[Study], tables.Rows]
    by_panel: bool = True  # whether the choice of readers changes it
    applies: Callable[[Study], bool] = lambda study: True


EXHIBITS = {
    exhibit.name: exhibit
    for exhibit in [
        Exhibit(
            "scatter",
            "Predicted against observed difficulty",
            "Each point is a case, predicted without its patient’s ratings; select one to open it. "
            "The dashed line is perfect agreement. Points are nudged up or down to stay apart.",
            tables.points,
        ),
        Exhibit(
            "joint_histogram",
            "Joint histogram",
            "The same cases, counted in steps of 10%.",
            tables.joint_histogram,
        ),
        Exhibit(
            "correlations",
            "Correlation with readers’ errors",
            "With 95% intervals. Readers are noisy too: even a perfect prediction would be "
            "expected to reach only the ceiling.",
            tables.correlations,
            by_panel=False,
        ),
        Exhibit(
            "within_class",
            "Within each diagnosis",
            "Among cases of one diagnosis, are those predicted to be harder misread more often? "
            "With 95% intervals.",
            tables.within_class,
        ),
        Exhibit(
            "calibration",
            "Calibration",
            "Cases in up to five groups, from easiest to hardest, with 95% intervals. On the "
            "dashed line, a difficulty of 30% means that 30% of ratings are wrong.",
            tables.calibration,
        ),
        Exhibit(
            "residuals",
            "Residuals",
            "Cases above the line were harder than predicted. Stripes appear when cases have "
            "few readers.",
            tables.points,
        ),
        Exhibit(
            "coefficients",
            "Weight of each part",
            "Bars to the right make a case harder. A longer bar moves the prediction more.",
            tables.coefficients,
        ),
        Exhibit(
            "error_histogram",
            "Observed difficulty by expertise",
            "How many cases were misread by each share of the readers.",
            tables.error_histogram,
            by_panel=False,
        ),
        Exhibit(
            "readers",
            "Each reader’s sensitivity and specificity",
            "Better readers lie towards the top right. The dashed line is guessing.",
            tables.readers,
        ),
        Exhibit(
            "confusion",
            "What readers took each diagnosis for",
            "Ratings by true and chosen diagnosis.",
            tables.confusion,
            applies=lambda study: study.confusion is not None,
        ),
        Exhibit(
            "trainees",
            "Predicted against trainees’ difficulty",
            "Each point is a case; larger ones have more answers. A case with few stays near the "
            "average.",
            tables.implied_points,
            by_panel=False,
            applies=lambda study: bool(study.implied),
        ),
        Exhibit(
            "trainees_within_class",
            "The same, within each diagnosis",
            "Each diagnosis’s mean is taken from both sides. Levels mix the diagnoses evenly, so "
            "they are real only if this cloud rises to the right.",
            tables.implied_points,
            by_panel=False,
            applies=lambda study: bool(study.implied),
        ),
        Exhibit(
            "difficulty_histogram",
            "Working difficulty of all cases",
            "What quizzes use: the prediction, moved by any ratings and trainees’ first answers.",
            tables.difficulty_histogram,
            by_panel=False,
        ),
    ]
}


def figure(exhibit: Exhibit, study: Study, urls: Mapping[int, str] | None = None) -> str:
    """Render the figure as SVG. Its points link to their cases if it is given their `urls`."""
    from matplotlib.axes import Axes

    from common.charts import MUTED, chart
    from difficulty.dashboard import charts

    # A figure that leaves the page must still say whose errors it shows, and if they are real.
    notes = [PANELS[study.panel_name]] if exhibit.by_panel else []
    points: dict[object, int] = {
        tables.points: study.panel["cases"],
        tables.implied_points: len(study.implied),
    }
    if (cases := points.get(exhibit.rows, 0)) > charts.MOST_POINTS:
        notes.append(f"a random {charts.MOST_POINTS:,} of {cases:,} cases")
    if study.synthetic:
        by_trainees = exhibit.rows is tables.implied_points
        people = "with any simulated trainees" if by_trainees else "simulated readers"
        notes.append(f"Synthetic cases, {people}")

    if study.outdated:
        notes.append("earlier levels")

    def draw(axes: Axes) -> None:
        getattr(charts, exhibit.name)(axes, study)
        axes.figure.supxlabel(" · ".join(notes), x=0.99, ha="right", size=8, color=MUTED)

    return _link_points(chart(draw, exhibit.title), study, urls)


def _link_points(svg: str, study: Study, urls: Mapping[int, str] | None) -> str:
    root = ElementTree.fromstring(svg)
    points = {point.case.id: point for point in study.points()}
    for link in list(root.iter(f"{_SVG}a")):
        point = points[int(link.attrib[_LINK].removeprefix("#"))]
        link.attrib.clear()
        if urls:
            # Hundreds of tab stops would trap a keyboard. The list of cases has the same links.
            link.attrib |= {"href": urls[point.case.id], "tabindex": "-1"}
        else:
            link.tag = f"{_SVG}g"
        name = "".join(filter(str.isprintable, point.case.name))
        ElementTree.SubElement(
            link, f"{_SVG}title"
        ).text = f"{name}: predicted {point.predicted:.0%}, {point.wrong} of {point.readers} wrong"
    return ElementTree.tostring(root, encoding="unicode")

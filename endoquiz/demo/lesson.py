"""The demo's written lesson, and the marks on its clips."""

from collections.abc import Sequence
from typing import NamedTuple

from cases.editing.services import lock_media
from cases.marks.services import set_marks
from cases.models import Collection, Media
from endoquiz.demo.cohort import (
    ADENOMA,
    CARCINOMA,
    HYPERPLASTIC,
    NORMAL,
    Lesion,
    SyntheticCase,
    demo_cases,
)
from jobs.attempt import Attempt
from jobs.isolation import isolated
from jobs.registry import Step
from quiz.lessons.editing import create_lesson
from quiz.lessons.services import add_page
from quiz.models import Lesson
from quiz.visibility import lesson_cases

TITLE = "From crypt to carcinoma, in synthetic clips"


class PagePlan(NamedTuple):
    title: str
    text: str
    examples: Sequence[tuple[Lesion, float]] = ()  # Each with the disorder that shows it best.


PAGES = (
    PagePlan(
        "Three things to look at",
        "Fluorescein makes vessels and stroma bright, and leaves glands dark. In every clip, ask:"
        "\n\n1. **Glands.** Are they round and alike, or long, branched and fused?"
        "\n2. **Goblet cells.** Are there dark ovals in the epithelium?"
        "\n3. **Vessels.** Are they a thin honeycomb, or wide and leaking?"
        "\n\nA program drew these clips, and put the marks where it drew each feature. They show "
        "how a lesson works, and are not for learning to diagnose patients.",
    ),
    PagePlan(
        "Normal mucosa",
        "Start with **order**: every crypt looks like its neighbours. Pause the clip, and find the "
        "goblet cells around a lumen.",
        [(NORMAL, 0.05)],
    ),
    PagePlan(
        "A star-shaped lumen is not neoplasia",
        "Compare the lumens: small and round in normal mucosa, **star-shaped** in a hyperplastic "
        "polyp. Both keep their goblet cells and their honeycomb, so both are non-neoplastic.",
        [(NORMAL, 0.15), (HYPERPLASTIC, 0.25)],
    ),
    PagePlan(
        "Adenoma",
        "The crypts stretch into tubes. The **loss of goblet cells** is often the first thing to "
        "notice.",
        [(ADENOMA, 0.64)],
    ),
    PagePlan(
        "Adenocarcinoma",
        "No two glands are alike. A **bright lumen** in a dark gland is leaked fluorescein.",
        [(CARCINOMA, 0.9)],
    ),
    PagePlan(
        "The hard call: hyperplastic polyp or adenoma",
        "Both have large glands. Do not decide on one gland: let the clip run, and count the "
        "goblet cells in several.\n\n"
        "| | Hyperplastic polyp | Adenoma |\n|---|---|---|\n"
        "| Lumen | Star-shaped | Slit-like |\n"
        "| Goblet cells | Kept | Scarce |\n"
        "| Vessels | A honeycomb | Dilated |",
        [(HYPERPLASTIC, 0.36), (ADENOMA, 0.55)],
    ),
)


def write_lesson(collection: Collection) -> Lesson:
    """Publish the lesson, with practice cases. A page that lacks an example is left out."""
    ids = dict(lesson_cases(collection).values_list("name", "pk"))
    unused = [case for case in demo_cases() if case.name in ids]
    lesson = create_lesson(collection, TITLE)
    for page in PAGES:
        found = [_example(unused, *wanted) for wanted in page.examples]
        shown = [case for case in found if case]
        if len(shown) == len(found):
            add_page(lesson, page.title, page.text, [ids[case.name] for case in shown])
            unused = [case for case in unused if case not in shown]
    lesson.published = True
    lesson.save(update_fields=["published"])
    return lesson


def _example(cases: list[SyntheticCase], lesion: Lesion, disorder: float) -> SyntheticCase | None:
    # A serrated adenoma would contradict the text.
    typical = (
        c for c in cases if c.lesion == lesion and c.tissue.serrated == (lesion == HYPERPLASTIC)
    )
    return min(typical, key=lambda case: abs(case.tissue.disorder - disorder), default=None)


def marking_steps(collection: Collection) -> list[Step]:
    """Return a step for each drawn clip that has no marks, those of lessons first."""
    in_lessons = set(collection.lessons.values_list("pages__shown__case", flat=True))
    numbers = {case.name: number for number, case in enumerate(demo_cases())}
    unmarked = collection.media.filter(marks__isnull=True, case__name__in=numbers, position=1)
    rows = unmarked.order_by("case__name").values_list("pk", "case", "case__name")
    return [
        Step("demo_clip_marks", f"Marking {name}", {"media_id": pk, "number": numbers[name]})
        for pk, _, name in sorted(rows, key=lambda row: row[1] not in in_lessons)
    ]


def mark_clip(job: Attempt, media_id: int, number: int) -> None:
    """Mark a clip, unless an instructor has been quicker."""
    from endoquiz.demo.marks import marks_for

    marks = isolated(marks_for, demo_cases()[number])
    with job.committing():
        if media := Media.objects.filter(pk=media_id).first():
            lock_media(media)
            if media.marks is None:
                set_marks(media, marks)

"""The steps from a folder of clips to a course, and how far a collection has come with each."""

from collections.abc import Callable
from typing import NamedTuple

from django.db.models import Count
from django.urls import reverse

from cases.dropping.lifetime import current_drops
from cases.models import Collection, DropState, Outcome, UploadEntry
from common.text import counted, listed, quoted
from courses.models import Course
from ratings.rounds.progress import progress_of
from ratings.votes import physician_votes


class Status(NamedTuple):
    done: bool
    text: str  # what there is, or else what to do and why
    action: str  # on the button, if this is the next step
    url: str


class Step(NamedTuple):
    title: str
    status: Status
    is_next: bool


def _cases(collection: Collection) -> Status:
    found = collection.cases.active().aggregate(
        cases=Count("pk"),
        patients=Count("patient", distinct=True),
        classes=Count("label", distinct=True),
    )
    url = reverse("cases:uploads", args=[collection.pk])
    waiting = UploadEntry.objects.filter(upload__collection=collection, outcome=Outcome.WAITING)
    if entry := waiting.select_related("upload").last():
        text = f"{counted(waiting.count(), 'file')} still to be imported."
        return Status(False, text, "Follow the import", entry.upload.get_absolute_url())
    unfinished = current_drops().filter(collection=collection, files__isnull=False)
    if drop := unfinished.exclude(state=DropState.DONE).first():
        text = "Some of the files that were sent are not imported yet."
        return Status(False, text, "Go on with them", drop.get_absolute_url())
    if not found["cases"]:
        return Status(False, "Bring the clips and pictures that you have.", "Add cases", url)
    text = f"{counted(found['cases'], 'case')} from {counted(found['patients'], 'patient')}."
    if found["classes"] < 2:
        text += " All have one diagnosis, and a quiz needs at least two."
    return Status(found["classes"] > 1, text, "Add cases", url)


def _check(collection: Collection) -> Status:
    files, url = collection.media.filter(case__retired=False), _check_url(collection)
    if drafts := files.filter(draft=True).count():
        text = f"{counted(drafts, 'new file')} to look over for burnt-in names and dates."
        return Status(False, text, "Check the pictures", url)
    if files.exists() or _has_only_features(collection):
        return Status(True, "No file is waiting to be checked.", "", url)
    return Status(False, "Make sure that no picture shows a name or a date.", "Check", url)


def _publish(collection: Collection) -> Status:
    if _has_only_features(collection):
        text = (
            "Nothing to publish: these cases are analysed by their features, and have no pictures."
        )
        return Status(True, text, "", _check_url(collection))
    published = collection.cases.servable().count()
    drafts = collection.media.filter(case__retired=False, draft=True).count()
    text = "Trainees see no file until it is published."
    if published:
        text = f"{counted(published, 'case')} published."
        text += f" {counted(drafts, 'file')} still in draft." if drafts else ""
    return Status(bool(published and not drafts), text, "Publish", _check_url(collection))


def _has_only_features(collection: Collection) -> bool:
    described = collection.cases.active().filter(features__isnull=False)
    return not collection.media.exists() and described.exists()


def _check_url(collection: Collection) -> str:
    return reverse("cases:check", args=[collection.pk])


def _lesson(collection: Collection) -> Status:
    url = reverse("quiz:lessons", args=[collection.pk])
    written = collection.lessons.filter(published=True, pages__isnull=False).distinct().count()
    if written:
        return Status(True, f"{counted(written, 'lesson')} of your own published.", "", url)
    if collection.lessons.filter(is_first=True, published=False).exists():
        return Status(False, "No lesson is published.", "Go to the lessons", url)
    if collection.criteria.strip():
        text = "The first lesson shows your criteria, then clear examples and look-alikes."
        return Status(True, text, "", url)
    text = "A first lesson makes itself from your cases. Say what tells the diagnoses apart."
    url = reverse("cases:criteria", args=[collection.pk])
    return Status(False, text, "Write the criteria", url)


def _readers(collection: Collection) -> Status:
    votes = physician_votes(collection.cases.active())
    text = "Colleagues' diagnoses show which cases are hard. Quizzes also work without them."
    if votes:
        ratings, rated = sum(each.readers for each in votes), {each.case_id for each in votes}
        text = f"{counted(ratings, 'rating')} of {counted(len(rated), 'case')}."
    if _has_only_features(collection):  # so there is nothing to show a reader
        url = reverse("ratings:ratings", args=[collection.pk])
        return Status(bool(votes), text, "Add ratings", url)
    awaited = [row.reading for row in progress_of(collection.readings.all()) if row.is_awaited]
    if not awaited:
        return Status(bool(votes), text, "Invite readers", reverse("rounds", args=[collection.pk]))
    waiting = f"Waiting for {counted(len(awaited), 'reader')}."
    url = reverse("round", args=[awaited[-1].round_id])
    return Status(bool(votes), f"{text} {waiting}" if votes else waiting, "Follow the round", url)


def _course(collection: Collection) -> Status:
    names = [quoted(course.name) for course in Course.objects.filter(group__collection=collection)]
    text = f"Assigned to {listed(names)}." if names else "Follow your trainees and set them exams."
    url = reverse("cases:settings", args=[collection.pk]) + "#access"
    return Status(bool(names), text, "Assign to a course", url)


STEPS: dict[str, Callable[[Collection], Status]] = {
    "Add cases": _cases,
    "Check the pictures": _check,
    "Publish": _publish,
    "Write the lesson": _lesson,
    "Have the cases read": _readers,
    "Run a course": _course,
}


def steps_of(collection: Collection) -> list[Step]:
    """Return every step in order. The next is the first that is not done."""
    statuses = {title: status_of(collection) for title, status_of in STEPS.items()}
    upcoming = next((title for title, status in statuses.items() if not status.done), None)
    return [Step(title, status, title == upcoming) for title, status in statuses.items()]

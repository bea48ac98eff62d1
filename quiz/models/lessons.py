from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Collection


class Lesson(models.Model):
    """Ordered pages of text and cases from one collection."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="lessons")
    title = models.CharField(max_length=200)
    published = models.BooleanField(default=False)
    is_first = models.BooleanField(default=False)  # the one that newcomers are offered
    # It has no stored pages: they are chosen from the collection. See lessons/choosing.py.
    automatic = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-is_first", "pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["collection"], condition=Q(is_first=True), name="one_first_lesson"
            ),
            models.CheckConstraint(
                condition=Q(is_first=True) | Q(automatic=False), name="only_first_is_automatic"
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("quiz:lesson", args=[self.pk])


class LessonPage(models.Model):
    lesson = models.ForeignKey(Lesson, models.CASCADE, related_name="pages")
    position = models.PositiveIntegerField()
    title = models.CharField(max_length=200, blank=True)  # if empty, its cases' diagnoses
    text = models.TextField(blank=True)  # Markdown
    shows_criteria = models.BooleanField(default=False)  # the collection's, as they are now

    class Meta:
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        return self.title or "Untitled page"

    @property
    def case_ids(self) -> list[int]:
        return [each.case_id for each in self.shown.all()]

    def words_with(self, cases: int) -> tuple[str, str]:
        """Return the title and text to go with that many of its cases: none, if any is missing.

        They may describe the missing one, which may now be an exam's.
        """
        return (self.title, self.text) if cases == len(self.case_ids) else ("", "")


class LessonCase(models.Model):
    """A case that plays on a page."""

    page = models.ForeignKey(LessonPage, models.CASCADE, related_name="shown", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    position = models.PositiveSmallIntegerField()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["page", "case"], name="case_once_per_page")]

    def __str__(self) -> str:
        return str(self.case)


class LessonProgress(models.Model):
    """How far a person has come in a lesson."""

    lesson = models.ForeignKey(Lesson, models.CASCADE, related_name="progress", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="lesson_progress")
    page = models.PositiveIntegerField(default=0)  # the furthest opened in this reading, from 1
    # Of an automatic lesson, the `Planned` pages as this reading began, so that they stay put.
    outline = models.JSONField(default=list)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)  # for the first time

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lesson", "user"], name="one_progress_each")]

    def __str__(self) -> str:
        return f"{self.user} in {self.lesson}"

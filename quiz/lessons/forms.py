import re
from typing import Any

from django import forms

from common import limits
from common.text import plain_name, tidy
from common.web.forms import EditForm
from quiz.models import Lesson, LessonPage
from quiz.visibility import lesson_cases


class TitleField(forms.CharField):
    """A name as packages hold it: without control characters, and not only invisible ones."""

    def to_python(self, value: Any) -> str:
        return plain_name(tidy(super().to_python(value) or ""))


class NewLessonForm(forms.Form):
    title = TitleField(label="Title of a new lesson", max_length=200)


class LessonForm(EditForm, forms.Form):
    title = TitleField(max_length=200)
    published = forms.BooleanField(label="Published: trainees can open it", required=False)


def parse_ids(text: str) -> list[int]:
    return list(dict.fromkeys(map(int, re.findall(r"[0-9]{1,18}", text))))


class PageForm(EditForm, forms.Form):
    title = forms.CharField(
        max_length=200, required=False, help_text="If empty, the diagnoses of the page's cases."
    )
    text = forms.CharField(
        max_length=limits.MAX_LESSON_TEXT,
        required=False,
        widget=forms.Textarea({"rows": 9}),
        help_text="Markdown: **bold**, *italic*, # heading, - list, [link](https://…) and tables.",
    )
    shows_criteria = forms.BooleanField(label="Show the diagnostic criteria", required=False)
    # Ids in order, which lessons/editor.js writes. As text, they are kept like any unsaved edit.
    cases = forms.CharField(
        max_length=200, required=False, widget=forms.TextInput({"hidden": True})
    )

    def __init__(self, data: Any, lesson: Lesson, page: LessonPage | None) -> None:
        self.lesson, self.stored_ids = lesson, page.case_ids if page else []
        initial = {
            name: getattr(page, name) for name in ("title", "text", "shows_criteria") if page
        }
        super().__init__(data, initial=initial | {"cases": ",".join(map(str, self.stored_ids))})

    def clean_cases(self) -> list[int]:
        ids = parse_ids(self.cleaned_data["cases"])
        if len(ids) > limits.MAX_CASES_ON_PAGE:
            raise forms.ValidationError(f"A page can show {limits.MAX_CASES_ON_PAGE} cases.")
        added = set(ids) - set(self.stored_ids)
        if lesson_cases(self.lesson.collection).filter(pk__in=added).count() < len(added):
            raise forms.ValidationError(
                "A case that you chose is reserved for exams, retired, unpublished or erased. "
                "Remove it, and look over what you wrote about it."
            )
        return ids

    def clean(self) -> None:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError("Write something, or choose a case.")

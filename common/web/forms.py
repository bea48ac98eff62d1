"""Binding and rendering forms, and merging edits made on an outdated page."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.forms import BaseForm, BoundField, Field
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict

from common.errors import Refusal


def posted(request: HttpRequest) -> QueryDict | None:
    """Return the POST data, or None on a GET so that the form stays unbound."""
    return request.POST if request.method == "POST" else None


@contextmanager
def form_errors(form: BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form, so that what was typed is kept."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


class EditForm(BaseForm):
    """A mixin for forms that edit stored values, so that an older tab overwrites nobody's work.

        class CourseForm(EditForm, forms.Form): ...  # or forms.ModelForm

        form = CourseForm(posted(request), initial=stored_values)  # on a POST too; or instance=
        if form.is_valid():
            Course.objects.filter(pk=course.pk).update(**form.changes)
            # A ModelForm: form.instance.save(update_fields=form.changes)

    Each field is drawn with a hidden copy of its stored value, so templates need nothing more.
    A field that the user left alone takes the value that is stored now. One that both they and
    someone else changed makes the form invalid and shows the other value; saving again then
    replaces it. A POST without the hidden copies counts as coming from an up-to-date page.
    """

    # Groups of fields that only make sense together, and so are merged as one.
    edited_together: Sequence[Sequence[str]] = ()

    @property
    def changes(self) -> dict[str, Any]:
        """The cleaned values that the user changed, by field."""
        return {name: self.cleaned_data[name] for name in self._edited}

    def __getitem__(self, name: str) -> BoundField:
        bound = super().__getitem__(name)
        bound.field.show_hidden_initial = True
        return bound

    def full_clean(self) -> None:
        conflicts = self._merge() if self.is_bound else []
        super().full_clean()
        for name in conflicts:
            self.add_error(name, _conflict_message(self[name]))
        if conflicts:
            self.add_error(None, "Nothing was saved: this was changed since you opened the page.")

    def _merge(self) -> list[str]:
        """Bring the posted data up to date, and return the fields that are in conflict."""
        sent, self.data = self.data, QueryDict(mutable=True)
        self.data.update(sent)
        fields = [bound for bound in self if not bound.field.disabled]
        has_copies = any(bound.html_initial_name in sent for bound in fields)
        mine, theirs, differing = set(), set(), []
        for bound in fields:
            field, copy_name = bound.field, bound.html_initial_name
            shown = stored = _comparable(field, field.prepare_value(bound.initial))
            # An empty multiple choice has no hidden copy.
            if copy_name in sent or (has_copies and _is_multiple(field)):
                copy = field.hidden_widget().value_from_datadict(self.data, self.files, copy_name)
                shown = _comparable(field, copy)
            typed = _comparable(field, bound.data)
            if typed != shown:
                mine.add(bound.name)
            if stored != shown:
                theirs.add(bound.name)
            if typed != stored:
                differing.append(bound.name)
            self.data.setlist(copy_name, _as_posted(bound))
        for group in self.edited_together:
            for changed in (mine, theirs):
                changed.update(group if changed.intersection(group) else ())
        for name in theirs - mine:
            self.data.setlist(self[name].html_name, _as_posted(self[name]))
        self._edited = [name for name in differing if name in mine]
        return [name for name in self._edited if name in theirs]


def _is_multiple(field: Field) -> bool:
    return getattr(field.widget, "allow_multiple_selected", False)


def _as_posted(bound: BoundField) -> list[str]:
    """Return the field's stored value as a browser would send it."""
    value = bound.field.prepare_value(bound.initial)
    if _is_multiple(bound.field):
        return [str(choice) for choice in value or ()]
    return ["" if value is None else str(value)]


def _comparable(field: Field, value: Any) -> str:
    """Return a key under which 1.50 equals 1.5, and a browser's line ends equal stored ones."""
    if _is_multiple(field):
        return str(sorted(map(str, value or ())))
    try:
        value = field.prepare_value(field.to_python(value))
    except ValidationError:
        return str(value)
    shown = value if isinstance(value, bool) else field.widget.format_value(value)
    return "\n".join(str(shown).splitlines())


def _conflict_message(bound: BoundField) -> str:
    if bound.widget_type == "checkbox":
        now = "ticked" if bound.initial else "not ticked"
    else:
        labels = {str(key): str(label) for key, label in getattr(bound.field, "choices", ())}
        text = ", ".join(labels.get(value, value) for value in _as_posted(bound))
        now = f"“{text}”" if text else "empty"
    return f"Meanwhile this became {now}. Save again to replace that with what you have here."


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"

"""The upload of a rating file, and the instructor's corrections to its preview."""

import zlib
from dataclasses import replace
from itertools import islice
from typing import Any

from django import forms
from django.http import QueryDict

from common import limits
from common.text import fold, plain_name, tidy
from ratings.importing.previews import Preview, ReaderPreview
from ratings.layouts.answers import MAX_READER_NAME
from ratings.layouts.layout import Choices, Column, Role
from ratings.models import Expertise

ROLES = {
    Role.IGNORE: "Not used",
    Role.CASE: "Case",
    Role.READER: "Reader",
    Role.EXPERTISE: "Expertise",
    Role.RATING: "Ratings",
    Role.SUBTYPE: "Subtype of the rating",
    Role.TRUTH: "Reference diagnosis",
    Role.TOTAL: "Number of readers",
    Role.WRONG: "Wrong answers",
    Role.CORRECT: "Right answers",
    Role.VOTES: "Votes for a diagnosis",
}
LEVELS = [("", "Not stated"), *Expertise.choices]
MOST_COLUMNS, MOST_VALUES, MOST_READERS = 400, 40, 200
# A prefix, because an empty text is a choice too: to skip a value, or to keep empty cells.
_UNSETTLED, _MEANS = "", "="


class RatingFileForm(forms.Form):
    file = forms.FileField(
        label="Rating file",
        help_text="CSV, TSV, XLSX or iMRMC. You see a preview before anything is imported.",
        widget=forms.FileInput({"data-max-bytes": limits.MAX_TABLE_BYTES}),
    )


class ExpertiseForm(forms.Form):
    expertise = forms.ChoiceField(choices=LEVELS, required=False)


class ReaderNameForm(forms.Form):
    name = forms.CharField(max_length=MAX_READER_NAME, error_messages={"required": "Give a name."})

    def clean_name(self) -> str:
        if not (name := plain_name(tidy(self.cleaned_data["name"]))):
            raise forms.ValidationError("Give a name.")
        return name


class ChoicesForm(forms.Form):
    """A form over the preview's findings. Each field that is changed becomes a choice."""

    use_required_attribute = False

    def __init__(
        self, data: QueryDict | None, preview: Preview, choices: Choices, sheets: list[str]
    ) -> None:
        super().__init__(data)
        self.preview, self.choices, findings = preview, choices, preview.findings
        self.sheet = self.threshold = self.keep = self.new_readers = None
        if len(sheets) > 1:
            options = [(sheet, sheet) for sheet in sheets]
            sheet = _UNSETTLED if findings.needs_sheet else findings.layout.sheet
            self.sheet = self._select("sheet", "Sheet", options, sheet)
        self._asked = {at for question in findings.layout.questions for at in question.positions}
        self.columns = [self._column(column) for column in self._shown_columns()]
        self.values = self._values()
        self.selectors = [self._rows(*selector) for selector in findings.selectors.items()]
        self.readers = [(person, self._reader(person)) for person in preview.people[:MOST_READERS]]
        self.titles = [
            self._title(*title) for title in islice(findings.titles.items(), MOST_VALUES)
        ]
        if findings.scores or choices.threshold is not None:
            label = f"Lowest score that means {preview.catalogue.sole_class(True) or 'positive'}"
            field = forms.FloatField(label=label, required=False, initial=choices.threshold)
            self.threshold = self._add("threshold", field)
        if findings.repeats or choices.keep:
            options = [
                ("", "Stop if they differ"),
                ("first", "Keep the first"),
                ("last", "Keep the last"),
            ]
            self.keep = self._select("keep", "Repeated ratings", options, choices.keep)
        if (
            choices.new_readers
            or preview.overlaps
            or any(person.known for person in preview.people)
        ):
            label = "These are new readers, not the ones already here"
            box = forms.BooleanField(label=label, required=False, initial=choices.new_readers)
            self.new_readers = self._add("new_readers", box)

    def changes(self) -> dict[str, Any]:
        # A page left open may lack fields that the preview has gained since.
        return {
            name: self.cleaned_data[name]
            for name in self.changed_data
            if name in self.data or name == "new_readers"
        }

    def corrected(self) -> Choices:
        """Return the earlier choices with this form's changes."""
        changed = self.changes()
        if "sheet" in changed:
            threshold = changed.get("threshold", self.choices.threshold)
            return Choices(changed["sheet"], values=self.choices.values, threshold=threshold)
        layout = self.preview.findings.layout
        columns = {f"${layout.column(k).letter}": v for k, v in self.choices.columns.items()}
        for column, _, role, about in self.columns:
            if role.name in changed or about.name in changed:
                chosen, name = (changed.get(field.name, field.initial) for field in (role, about))
                kept = name if about.name in changed or chosen == role.initial else ""
                columns[f"${column.letter}"] = f"{chosen or column.role}:{kept}"
        values = {fold(text): meaning for text, meaning in self.choices.values.items()}
        for text, _, field in self.values:
            if changed.get(field.name) == _UNSETTLED:
                values.pop(fold(text), None)
            elif field.name in changed:
                values[fold(text)] = changed[field.name][1:]
        rows = {f"${layout.column(k).letter}": v for k, v in self.choices.rows.items()}
        for column, field in self.selectors:
            if field.name in changed:
                rows[f"${column.letter}"] = [value[1:] for value in changed[field.name]]
        levels = [*((person.name, field) for person, field in self.readers), *self.titles]
        expertise = {name: changed[field.name] for name, field in levels if field.name in changed}
        return replace(
            self.choices,
            columns=columns,
            values=values,
            rows=rows,
            expertise={**self.choices.expertise, **expertise},
            **{
                name: changed[name]
                for name in changed.keys() & {"threshold", "keep", "new_readers"}
            },
        )

    def _shown_columns(self) -> list[Column]:
        """Return the columns to show. A very wide file loses those already matched first."""
        columns = self.preview.findings.layout.columns
        shown = sorted(columns, key=lambda c: (c.position not in self._asked, bool(c.about)))[
            :MOST_COLUMNS
        ]
        return sorted(shown, key=lambda column: column.position)

    def _column(
        self, column: Column
    ) -> tuple[Column, list[str], forms.BoundField, forms.BoundField]:
        cells = (row.cell(column.position) for row in self.preview.findings.layout.rows[:50])
        examples = list(islice(dict.fromkeys(filter(None, cells)), 3))
        role = self._select(
            f"role_{column.letter}",
            f"Column {column.letter} holds",
            ROLES.items(),
            _UNSETTLED if column.position in self._asked else column.role,
        )
        label = f"Reader, case or diagnosis of column {column.letter}"
        about = forms.CharField(label=label, required=False, initial=column.about)
        return column, examples, role, self._add(f"about_{column.letter}", about)

    def _values(self) -> list[tuple[str, int, forms.BoundField]]:
        catalogue, findings = self.preview.catalogue, self.preview.findings
        # A choice is stored by name, so a subtype that shares its name cannot be offered.
        named = [d for d in catalogue.diagnoses if catalogue.spelt_out(d.subtype or d.label) == d]
        options = [
            (_UNSETTLED, "Choose…"),
            *(
                (_MEANS + (subtype or label), f"{label}: {subtype}" if subtype else label)
                for label, subtype in named
            ),
            (f"{_MEANS}correct", "The reader was right"),
            (f"{_MEANS}wrong", "The reader was wrong"),
            (_MEANS, "Skip these cells"),
        ]
        if len(catalogue.labels) > 2 and "wrong" not in map(catalogue.meaning, findings.values):
            del options[-2]  # it would name no class
        spellings: dict[str, tuple[str, int]] = {}
        for text, count in findings.values.most_common():
            first, before = spellings.get(fold(text), (text, 0))
            spellings[fold(text)] = first, before + count
        unsettled_first = sorted(
            spellings.values(), key=lambda v: catalogue.meaning(v[0]) is not None
        )
        rows = []
        for text, count in sorted(unsettled_first[:MOST_VALUES]):
            meaning = catalogue.meaning(text)
            initial = _UNSETTLED if meaning is None else _MEANS + meaning
            field = self._select(_name("value", text), f"Meaning of {text}", options, initial)
            rows.append((text, count, field))
        return rows

    def _rows(self, column: Column, values: list[str]) -> tuple[Column, forms.BoundField]:
        layout = self.preview.findings.layout
        chosen = [v for name, v in self.choices.rows.items() if layout.column(name) is column]
        wanted = set(map(fold, chosen[0] if chosen else values))
        field = forms.MultipleChoiceField(
            label=column.heading or f"Column {column.letter}",
            choices=[(_MEANS + value, value or "(empty)") for value in values],
            initial=[_MEANS + value for value in values if fold(value) in wanted],
            widget=forms.CheckboxSelectMultiple,
            required=f"shown_{column.letter}" in self.data,
            error_messages={"required": "Tick at least one."},
        )
        return column, self._add(f"rows_{column.letter}", field)

    def _reader(self, person: ReaderPreview) -> forms.BoundField:
        label = f"Expertise of {person.name}"
        return self._select(_name("reader", person.name), label, LEVELS, person.expertise)

    def _title(self, title: str, expertise: str) -> tuple[str, forms.BoundField]:
        return title, self._select(_name("title", title), f"{title} means", LEVELS, expertise)

    def _select(self, name: str, label: str, options: Any, initial: str) -> forms.BoundField:
        if initial == _UNSETTLED and _UNSETTLED not in dict(options):
            options = [(_UNSETTLED, "Choose…"), *options]
        field = forms.ChoiceField(label=label, choices=options, initial=initial, required=False)
        return self._add(name, field)

    def _add(self, name: str, field: forms.Field) -> forms.BoundField:
        self.fields[name] = field
        if not isinstance(field, forms.MultipleChoiceField):
            field.widget.attrs["aria-label"] = field.label
        return self[name]


def _name(kind: str, text: str) -> str:
    """Return a field name that is stable from one preview to the next."""
    return f"{kind}_{zlib.crc32(fold(text).encode())}"

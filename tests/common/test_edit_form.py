from datetime import UTC, datetime

import pytest
from django import forms

from common.web.forms import EditForm
from tests.support.forms import form_data

STORED = {
    "name": "Polyps",
    "notes": "One\nTwo",
    "size": 2.0,
    "open": True,
    "kind": "a",
    "detail": "",
    "days": [],
    "closes": datetime(2030, 1, 2, 3, 4, 5, 6, UTC),
}
OTHER = {
    "name": "Barrett",
    "notes": "",
    "size": None,
    "open": False,
    "kind": "b",
    "detail": "Flat",
    "days": ["1", "2"],
    "closes": datetime(2031, 1, 2, 3, 4, tzinfo=UTC),
}


class Example(EditForm, forms.Form):
    name = forms.CharField()
    notes = forms.CharField(required=False, widget=forms.Textarea)
    size = forms.FloatField(required=False)
    open = forms.BooleanField(required=False)
    kind = forms.ChoiceField(choices=[("a", "Adenoma"), ("b", "Benign")])
    detail = forms.CharField(required=False)
    days = forms.MultipleChoiceField(required=False, choices=[("1", "Mon"), ("2", "Tue")])
    closes = forms.DateTimeField(widget=forms.DateTimeInput(format="%Y-%m-%dT%H:%M"))

    edited_together = [("kind", "detail")]


def send(page, stored, **typed):
    return Example(form_data(f"<form>{page}</form>", "name", **typed), initial=stored)


@pytest.mark.parametrize(("shown", "stored"), [(STORED, STORED), (STORED, OTHER), (OTHER, STORED)])
def test_only_what_the_user_changed_is_saved(shown, stored):
    page = Example(initial=shown)
    untouched = send(page, stored)
    assert untouched.is_valid()
    assert untouched.changes == {}
    form = send(page, stored | {"name": shown["name"]}, name="Mine")
    assert form.is_valid()
    assert form.changes == {"name": "Mine"}
    for name in ("size", "open", "kind", "days"):
        assert form.cleaned_data[name] == stored[name]


def test_a_conflict_keeps_what_was_typed_and_a_second_save_wins():
    stored = STORED | {"notes": "<b>Theirs</b>", "size": 3.0}
    refused = send(Example(initial=STORED), stored, notes="Mine", name="New")
    assert set(refused.errors) == {"notes", "__all__"}
    assert "“&lt;b&gt;Theirs&lt;/b&gt;”" in str(refused)
    assert not send(refused, stored | {"notes": "A third"}).is_valid()
    again = send(refused, stored)
    assert again.is_valid()
    assert again.changes == {"name": "New", "notes": "Mine"}


def test_an_edit_survives_a_mistake_in_another_field():
    again = send(send(Example(initial=STORED), STORED, name="New", size="x"), STORED, size="2.00")
    assert again.is_valid()
    assert again.changes == {"name": "New"}


def test_the_same_change_made_twice_is_no_conflict():
    form = send(Example(initial=STORED), STORED | {"notes": "A\nB"}, notes="A\r\nB")
    assert form.is_valid()
    assert form.changes == {}


def test_fields_that_belong_together_conflict_together():
    form = send(Example(initial=STORED), STORED | {"kind": "b"}, detail="Tubular")
    assert "“Benign”" in form.errors["kind"][0]


def test_a_post_without_hidden_copies_is_compared_with_what_is_stored():
    sent = {"name": "New", "kind": "a", "size": "2", "closes": "2030-01-02T03:04"}
    form = Example(sent, initial=STORED)
    assert form.is_valid()
    assert form.changes == {"name": "New", "notes": "", "open": False}

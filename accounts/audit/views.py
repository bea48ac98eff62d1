"""An admin's page for the audit log, and its export."""

from datetime import date
from itertools import chain, islice
from typing import Any

from django import forms
from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_safe

from accounts.access import admin_required
from accounts.audit.models import AuditEvent, Channel, Kind
from accounts.audit.reading import Search
from accounts.audit.recording import exported
from accounts.models import User
from accounts.people import find_user
from common.errors import Refusal
from common.tables.writing import csv_lines
from common.web.pages import as_attachment

PAGE_SIZE = 50


def _date_field(label: str) -> forms.DateField:
    # The ends of the calendar overflow when moved to UTC.
    limits = [MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(9000, 1, 1))]
    widget = forms.DateInput({"type": "date"})
    return forms.DateField(label=label, required=False, widget=widget, validators=limits)


class SearchForm(forms.Form):
    kind = forms.ChoiceField(choices=[("", "Any"), *Kind.choices], required=False)
    person = forms.CharField(label="Person's sign-in name", max_length=150, required=False)
    collection = AuditEvent._meta.get_field("collection").formfield(
        required=False, empty_label="Any"
    )
    since = _date_field("From")
    until = _date_field("To")

    def clean_person(self) -> User | None:
        if not (name := self.cleaned_data["person"]):
            return None
        try:
            person = find_user(name)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        if person is None:
            raise forms.ValidationError("Nobody has that name.")
        return person

    def clean(self) -> dict[str, Any]:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", "This is before the first day.")
        return self.cleaned_data


@admin_required
@require_safe
def log(request: HttpRequest) -> HttpResponse:
    form, lines = SearchForm(request.GET), []
    before = request.GET.get("before", "")
    start = AuditEvent.objects.filter(pk=before if before.isdecimal() and len(before) < 19 else 0)
    if form.is_valid():
        search = Search(**form.cleaned_data)
        lines = search.lines(PAGE_SIZE + 1, start.values_list("at", "pk").first())
    context = {
        "form": form,
        "lines": [(line, Kind(line.kind), Channel(line.channel)) for line in lines[:PAGE_SIZE]],
        "older": lines[PAGE_SIZE - 1].id if len(lines) > PAGE_SIZE else None,
        "days": settings.AUDIT_DAYS,
    }
    return render(request, "accounts/audit.html", context)


@admin_required
@require_GET
def export(request: HttpRequest) -> HttpResponseBase:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return log(request)  # which says why
    # Without the byte order mark, Excel misreads accented names.
    lines = chain(["\ufeff"], csv_lines(Search(**form.cleaned_data).rows()))
    chunks = iter(lambda: "".join(islice(lines, 1000)), "")
    response = StreamingHttpResponse(chunks, content_type="text/csv; charset=utf-8")
    return exported(as_attachment(response, "audit log.csv"), "audit log")

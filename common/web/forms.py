"""Binding and rendering forms."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.forms import BaseForm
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


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"

"""An admin's pages for accounts."""

from collections.abc import Iterable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.access import admin_required
from accounts.audit.recording import Kind, record
from accounts.forms import NewPersonForm, PersonForm
from accounts.models import User
from accounts.names import name_key
from accounts.people import add_user, revoke_tokens, save_changes, tokens_of
from accounts.sign_in import sign_in_path
from common.web.forms import form_errors, posted
from common.web.pages import paginate


@admin_required
def people(request: HttpRequest) -> HttpResponse:
    form = NewPersonForm(posted(request))
    if form.is_valid():
        with form_errors(form):
            return redirect("accounts:person", add_user(**form.cleaned_data).pk)
    context = {"form": form, "page": paginate(request, _search(request.GET.get("q", "")))}
    return render(request, "accounts/people.html", context)


def _search(text: str) -> Iterable[User]:
    everyone = User.objects.order_by("name_key", "pk")
    if not (key := name_key(text)):
        return everyone
    # In Python, since SQLite ignores letter case only in ASCII.
    return [user for user in everyone if key in user.name_key or key in name_key(user.first_name)]


@admin_required
def person(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    form = PersonForm(posted(request), instance=user)
    if user == request.user:  # so that there is always an admin left
        form.fields["role"].disabled = form.fields["is_active"].disabled = True
    if form.is_valid():
        save_changes(user, form.changes)
        messages.success(request, "Saved.")
        return redirect("accounts:person", user.pk)
    # An invalid form has written what was typed into `user`, and a link is signed over its role.
    user = get_object_or_404(User, pk=user_id)
    if user.is_active:
        record(Kind.LINK_GIVEN, "shown on the person's page", person=user)
    context = {"person": user, "form": form, "link": request.build_absolute_uri(sign_in_path(user))}
    return render(request, "accounts/person.html", context | {"tokens": tokens_of(user)})


@admin_required
@require_POST
def revoke_token(request: HttpRequest, user_id: int, key: str) -> HttpResponse:
    revoke_tokens(get_object_or_404(User, pk=user_id), key)
    messages.success(request, "The token is revoked.")
    return redirect("accounts:person", user_id)

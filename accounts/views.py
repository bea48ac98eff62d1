"""Signing in, and one's own password and tokens."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST
from knox.models import AuthToken

from accounts.access import current_user
from accounts.models import User
from accounts.people import new_token
from accounts.sign_in import user_of_link
from common.errors import Refusal

CAME_BY_LINK = "came_by_link"


@login_not_required
@require_GET
def sign_in_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = user_of_link(user_id, token)
    if not user:
        raise Refusal("This link has been used or has expired. Ask your admin for a new one.")
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    request.session[CAME_BY_LINK] = True
    messages.info(request, "You are signed in. To come back later, set a password under your name.")
    return redirect("/")


def account(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    form = _password_form(request, bound=request.method == "POST")
    if form.is_valid():
        form.save()
        request.session.pop(CAME_BY_LINK, None)
        update_session_auth_hash(request, user)
        messages.success(request, "Your password is saved.")
        return redirect("accounts:account")
    return _account_page(request, form)


@require_POST
def make_token(request: HttpRequest) -> HttpResponse:
    token = new_token(current_user(request))
    return _account_page(request, _password_form(request, bound=False), token)


@require_POST
def revoke_token(request: HttpRequest, key: str) -> HttpResponse:
    if AuthToken.objects.filter(user=request.user, token_key=key).delete()[0]:
        messages.success(request, "The token is revoked.")
    return redirect("accounts:account")


def _password_form(request: HttpRequest, *, bound: bool) -> "SetPasswordForm[User]":
    user = current_user(request)
    knows_old = user.has_usable_password() and not request.session.get(CAME_BY_LINK)
    form_class = PasswordChangeForm if knows_old else SetPasswordForm
    form = form_class(user, request.POST if bound else None)
    form.fields["new_password1"].help_text = "At least 8 characters, and not a common password."
    form.fields["new_password2"].help_text = ""
    return form


def _account_page(
    request: HttpRequest, form: "SetPasswordForm[User]", token: str = ""
) -> HttpResponse:
    tokens = AuthToken.objects.filter(user=request.user).order_by("created")
    context = {"form": form, "tokens": tokens, "new_token": token}
    return render(request, "accounts/account.html", context)

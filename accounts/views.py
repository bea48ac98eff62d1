"""Signing in, and one's own password and tokens."""

import secrets

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import current_user
from accounts.audit.recording import Kind, record
from accounts.forms import PASSWORD_RULE, OwnPasswordField, SignInForm
from accounts.mail.addresses import distrust_address
from accounts.mail.confirming import remind_of_address
from accounts.models import User
from accounts.people import new_token, revoke_tokens, save_password, tokens_of
from accounts.sign_in import (
    CAME_BY_LINK,
    is_password_reset,
    link_is_unspent,
    must_give_password,
    open_link,
)
from accounts.sso.identities import unlink
from accounts.sso.models import Identity
from common.errors import Refusal
from common.web.forms import posted

_USED_NONCES = "token_nonces"


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    @transaction.atomic
    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        record(Kind.SIGN_IN, "password", person=form.get_user())
        if self.get_success_url() == "/":  # not on the way back to an exam, or to confirming
            remind_of_address(self.request)
        return response

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        if form.non_field_errors():  # otherwise a field was empty, and nothing was tried
            # Never what was typed: it may be a password, or the name of someone erased.
            person = next(iter(User.objects.named(form.cleaned_data["username"])), None)
            record(Kind.SIGN_IN_FAILED, f"password: {self._reason(person)}", person=person)
        return super().form_invalid(form)

    def _reason(self, person: User | None) -> str:
        if getattr(self.request, "axes_locked_out", False):
            return "locked out"
        if person is None:
            return "no such account"
        return "wrong" if person.is_active else "suspended"


@login_not_required
@require_safe
def sign_in_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    if open_link(request, user_id, token):
        return redirect("accounts:welcome")
    if request.user.pk == user_id:  # people come back by the same mail
        return redirect("/")
    record(Kind.SIGN_IN_FAILED, "link", person=User.objects.filter(pk=user_id).first())
    or_reset = "choose “Forgot your password?” there, " if settings.MAIL else ""
    raise Refusal(
        f"This link has been used or has expired. Sign in with your password, {or_reset}"
        "or ask your instructor or admin for a new link."
    )


def welcome(request: HttpRequest) -> HttpResponse:
    """Ask someone who came by a link for a password, which they may put off."""
    if not request.session.get(CAME_BY_LINK):
        if "new_password1" in request.POST:
            messages.warning(request, "You had already saved a password, and it was not changed.")
        return redirect("/")
    if "later" in request.POST:
        messages.info(request, "You can set a password under your name, at the top of the page.")
        return redirect("/")
    form = _password_form(request, posted(request))
    if form.is_valid():
        _save_password(request, form)
        return redirect("/")
    context = _context(request, form) | {"link_is_unspent": link_is_unspent(request)}
    return render(request, "accounts/welcome.html", context)


@require_POST
def leave_link(request: HttpRequest) -> HttpResponse:
    """Sign out someone who opened another's link. It is the one action that does not spend it."""
    if link_is_unspent(request):
        messages.info(request, "You are signed out, and the link still works for its owner.")
    logout(request)
    return redirect("accounts:sign_in")


def account(request: HttpRequest) -> HttpResponse:
    form = _password_form(request, posted(request))
    if form.is_valid():
        _save_password(request, form)
        return redirect("accounts:account")
    return render(request, "accounts/account.html", _context(request, form))


def make_token(request: HttpRequest) -> HttpResponse:
    """Make a token and show it in the reply, as a redirect would have to store it."""
    if request.method != "POST":
        return redirect("accounts:account")
    used = request.session.get(_USED_NONCES, [])
    if (nonce := request.POST.get("nonce")) in used:  # the reply was reloaded
        messages.info(request, "That token was already made, and cannot be shown again.")
        return redirect("accounts:account")
    token = new_token(current_user(request))
    if nonce:
        request.session[_USED_NONCES] = [*used[-19:], nonce]
    context = _context(request, _password_form(request, None)) | {"new_token": token}
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, key: str) -> HttpResponse:
    if revoke_tokens(current_user(request), key):
        messages.success(request, "The token is revoked.")
    return redirect("accounts:account")


def _password_form(request: HttpRequest, data: QueryDict | None) -> "SetPasswordForm[User]":
    form = SetPasswordForm(current_user(request), data)
    if must_give_password(request):
        form.fields = {"old_password": OwnPasswordField(request, "Old password"), **form.fields}
    form.fields["new_password1"].help_text = PASSWORD_RULE
    form.fields["new_password2"].help_text = ""
    return form


def _save_password(request: HttpRequest, form: "SetPasswordForm[User]") -> None:
    user, password = current_user(request), form.cleaned_data["new_password1"]
    is_reset = is_password_reset(request)
    unlinked = is_reset and unlink(_linked_before(request))
    # Whoever had got in may have set the address too. A link mailed to it has just confirmed it.
    if is_reset and user.last_login:
        distrust_address(user, user.last_login)
    revoked = save_password(user, password, is_reset=is_reset)
    request.session.pop(CAME_BY_LINK, None)
    update_session_auth_hash(request, user)
    message = "Your password is saved."
    if revoked:
        message += " Your API tokens are revoked."
    elif tokens_of(user).exists():
        message += " Your API tokens still work."
    if unlinked:
        message += " Single sign-on is unlinked. You can link it again under your name."
    messages.success(request, message)
    remind_of_address(request)


def _linked_before(request: HttpRequest) -> QuerySet[Identity]:
    """Return the identities that a reset unlinks, as whoever had got in may have linked them."""
    user = current_user(request)
    if link_is_unspent(request) or not user.last_login:
        return user.identities.all()
    return user.identities.filter(linked_at__lte=user.last_login)  # when the link was opened


def _context(request: HttpRequest, form: "SetPasswordForm[User]") -> dict[str, object]:
    return {
        "form": form,
        "is_reset": is_password_reset(request),
        "tokens": tokens_of(current_user(request)),
        "linked_before": _linked_before(request),
        "nonce": secrets.token_urlsafe(),
    }

"""Signing in through the provider, and linking and unlinking an account."""

from collections.abc import Callable
from functools import wraps

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST

from accounts.access import admin_required, current_user
from accounts.audit.recording import Kind, record
from accounts.lockout import is_own_password
from accounts.login_required import mark_back_from_sign_in
from accounts.models import User
from accounts.sso import cookies, identities
from accounts.sso.cookies import Arrival, Attempt
from accounts.sso.models import Identity
from accounts.sso.provider import Declined, Provider, SignOnFailed, provider_for
from common.errors import Conflict, Refusal

_LONGEST_NEXT = 500  # it travels in a cookie


def _with_provider(
    view: Callable[[HttpRequest, Provider], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Open a view to visitors and pass it the provider, or refuse if there is none."""

    @login_not_required
    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponse:
        if not settings.OIDC:
            raise Refusal("Single sign-on is not set up here. Sign in with your password.")
        return view(request, provider_for(settings.OIDC))

    return guarded


@require_GET
@_with_provider
def start(request: HttpRequest, provider: Provider) -> HttpResponse:
    """Send the browser to the provider. By a link, as `form-action` stops a form's redirect."""
    linking = "link" in request.GET
    next_page = reverse("accounts:account") if linking else _next_page(request)
    if linking != request.user.is_authenticated:  # they signed in or out in another tab
        return HttpResponseRedirect(next_page)
    path = reverse("accounts:sso_callback")
    callback = (settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")) + path
    # On a shared computer, whoever signed out here may still be signed in at the provider.
    ask_again = linking or cookies.was_used(request)
    try:
        url, challenge = provider.authorization_url(callback, ask_again=ask_again)
    except SignOnFailed as failure:
        return _failed(request, failure, next_page)
    response = HttpResponseRedirect(url)
    cookies.keep_attempt(request, response, Attempt(challenge, next_page, request.user.pk))
    cookies.drop_arrival(response)
    return response


@require_GET
@_with_provider
def callback(request: HttpRequest, provider: Provider) -> HttpResponse:
    attempt = cookies.read_attempt(request, request.GET.get("state", ""))
    if "error" in request.GET and "state" not in request.GET:  # against the standard, but seen
        return _failed(request, Declined(), "/")
    if not attempt or attempt.linking not in (None, request.user.pk):
        record(Kind.SIGN_IN_FAILED, "single sign-on: expired, or begun in another browser")
        return _out_of_date(request)
    try:
        profile = provider.identify(attempt.challenge, request.GET.dict())
    except SignOnFailed as failure:
        response = _failed(request, failure, attempt.next)
    else:
        if not attempt.linking and (identity := identities.find_identity(profile)):
            response = _sign_in(request, identity, attempt.next)
        else:
            response = redirect("accounts:sso_confirm")
            arrival = Arrival(profile, attempt.next, attempt.linking, attempt.challenge.state)
            cookies.keep_arrival(response, arrival)
        cookies.mark_used(response)
    cookies.drop_attempt(response, attempt)
    return response


@_with_provider
def confirm(request: HttpRequest, _: Provider) -> HttpResponse:
    """Ask whether an identity gets a new account, or is linked to the one that is signed in."""
    arrival = cookies.read_arrival(request)
    if not arrival:
        return _out_of_date(request)
    if request.method == "POST" and request.POST.get("key") != arrival.key:
        messages.warning(request, "That page was out of date, so nothing was done.")
        return redirect("accounts:sso_confirm")
    user = current_user(request) if request.user.is_authenticated else None
    try:
        if user:
            identities.check_linkable(user, arrival.profile)
        if request.method != "POST":
            name = user.username if user else identities.free_name(arrival.profile)
            return render(request, "accounts/sso/confirm.html", {"arrival": arrival, "name": name})
        response = _settle(request, arrival, user)
    except Conflict as conflict:
        record(Kind.SIGN_IN_FAILED, "single sign-on: already linked otherwise", person=user)
        response = _turn_back(request, str(conflict), reverse("accounts:account"))
    cookies.drop_arrival(response)
    return response


def _settle(request: HttpRequest, arrival: Arrival, user: User | None) -> HttpResponse:
    if user and "link" in request.POST:
        identities.link(user, arrival.profile)
        messages.success(request, "Linked. You can now sign in with your organisation.")
    elif not user and "create" in request.POST:
        return _sign_in(request, identities.add_trainee(arrival.profile), arrival.next)
    return HttpResponseRedirect(arrival.next)


@require_POST
def unlink_own(request: HttpRequest) -> HttpResponse:
    """Unlink one's own account, on showing that one has another way in."""
    user = current_user(request)
    linked = identities.working_identities(user)
    if not linked.exists():
        messages.info(request, "Your account is not linked.")
    elif not user.has_usable_password():
        messages.error(request, "Choose a password first, or you could not sign in again.")
    elif not is_own_password(request, request.POST.get("password", "")):
        messages.error(request, "That is not your EndoQuiz password, so nothing was unlinked.")
    else:
        _spare_session(request)
        identities.unlink(linked)
        messages.success(request, f"Unlinked. Sign in as {user.username}, with your password.")
    return redirect("accounts:account")


@admin_required
@require_POST
def unlink_person(request: HttpRequest, user_id: int, identity_id: int) -> HttpResponse:
    person = get_object_or_404(User, pk=user_id)
    if person == request.user and identities.working_identities(person).filter(pk=identity_id):
        messages.info(request, "Unlink your own account here.")
        return redirect("accounts:account")
    if not identities.unlink(person.identities.filter(pk=identity_id)):
        messages.info(request, "That link had already been removed.")
    elif person.has_usable_password() or identities.working_identities(person).exists():
        messages.success(request, "Unlinked.")
    else:
        messages.warning(request, "Unlinked. They have no password, so send them a sign-in link.")
    return redirect("accounts:person", user_id)


def _sign_in(request: HttpRequest, identity: Identity, next_page: str) -> HttpResponse:
    user = identity.user
    if not user.is_active:
        record(Kind.SIGN_IN_FAILED, "single sign-on: suspended", person=user)
        return _turn_back(request, "Your EndoQuiz account is suspended. Ask your admin.", next_page)
    if request.user != user:  # else another tab was first
        with transaction.atomic():
            login(request, user, settings.ACCOUNT_BACKEND)
            record(Kind.SIGN_IN, "single sign-on", person=user)
        request.session[identities.SESSION_IDENTITY] = identity.pk
    response = HttpResponseRedirect(next_page)
    mark_back_from_sign_in(response)
    cookies.drop_arrival(response)
    return response


def _spare_session(request: HttpRequest) -> None:
    """Keep this session out of those that end with the link."""
    if request.session.pop(identities.SESSION_IDENTITY, None):
        request.session.save()


def _next_page(request: HttpRequest) -> str:
    asked = request.GET.get("next", "")
    is_ours = asked.startswith("/") and url_has_allowed_host_and_scheme(asked, allowed_hosts=None)
    # Nor back to signing in, which would leave the person wondering whether it worked.
    leads_on = not asked.startswith(reverse("accounts:sign_in"))
    return asked if is_ours and leads_on and len(asked.encode()) <= _LONGEST_NEXT else "/"


def _failed(request: HttpRequest, failure: SignOnFailed, next_page: str) -> HttpResponse:
    record(Kind.SIGN_IN_FAILED, f"single sign-on: {failure.reason}")
    return _turn_back(request, str(failure), next_page)


def _turn_back(request: HttpRequest, message: str, next_page: str) -> HttpResponse:
    messages.error(request, message)
    if request.user.is_authenticated:
        return HttpResponseRedirect(next_page)
    return redirect_to_login(next_page)


def _out_of_date(request: HttpRequest) -> HttpResponse:
    """Answer the Back button, a reload, or a tab that was left open."""
    if request.user.is_authenticated:
        name = current_user(request).username
        messages.info(request, f"That page was out of date. You are signed in as {name}.")
        return redirect("/")
    if cookies.read_arrival(request):
        return redirect("accounts:sso_confirm")
    messages.warning(request, "That sign-in took too long, or was already used. Please try again.")
    return redirect("accounts:sign_in")

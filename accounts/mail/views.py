"""Asking for a reset, keeping an address, and an admin's view of all mail."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.db.models import Case, Q, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from accounts.access import admin_required, current_user
from accounts.forms import OwnPasswordField
from accounts.mail import addresses, outbox
from accounts.mail.confirming import request_confirmation, unable_to_reset
from accounts.mail.forms import OwnAddressForm, PersonsAddressForm, ResetForm, TestForm
from accounts.mail.mailing import report_queued
from accounts.mail.models import Mail, Purpose
from accounts.mail.resets import failed_resets, request_reset
from accounts.models import User
from accounts.sign_in import must_give_password
from common.errors import Refusal
from common.web.forms import form_errors, posted
from common.web.pages import paginate
from jobs.hiding import Presence


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponse:
    outbox.require_mail()
    form, status = ResetForm(posted(request)), 200
    if form.is_valid():
        if request_reset(form.cleaned_data["name"], request.META.get("REMOTE_ADDR", "")):
            return redirect(reverse("accounts:forgot_password", query={"asked": 1}))
        form.add_error(None, "This has been asked too often. Try in an hour, or ask your admin.")
        status = 429
    context = {"form": form, "asked": "asked" in request.GET and not form.is_bound}
    context["has_sso"] = bool(settings.OIDC)
    return render(request, "accounts/mail/forgot_password.html", context, status=status)


def own_address(request: HttpRequest) -> HttpResponse:
    outbox.require_mail()
    user = current_user(request)
    stored = addresses.address_of(user)
    form = OwnAddressForm(posted(request), initial={"address": str(stored or "")})
    if must_give_password(request):
        form.fields["password"] = OwnPasswordField(request, "Your password")
    if form.is_valid():
        with form_errors(form):
            _save_own(request, user, form.cleaned_data["address"])
            return redirect("accounts:address")
    latest = Mail.objects.filter(user=user, purpose=Purpose.CONFIRMATION).first()
    context = {"form": form, "address": stored, "mail": latest}
    return render(request, "accounts/mail/address.html", context)


@transaction.atomic
def _save_own(request: HttpRequest, user: User, text: str) -> None:
    stored = addresses.address_of(user)
    if stored and stored.confirmed_at and stored.address == text:
        messages.info(request, "That address is already confirmed.")
    elif not text:
        addresses.set_address(user, "")
        messages.success(request, "No address is stored for you now.")
    else:
        report_queued(request, request_confirmation(user, text))


@require_safe
def confirm_address(request: HttpRequest, token: str) -> HttpResponse:
    """Confirm an address. It needs the account's sign-in, so no stranger or scanner can."""
    outbox.require_mail()
    if addresses.confirm_by_token(current_user(request), token):
        messages.success(request, "Your address is confirmed.")
    else:
        messages.error(request, "That link has expired, or is for another account or address.")
    return redirect("accounts:address")


@admin_required
def persons_address(request: HttpRequest, user_id: int) -> HttpResponse:
    """Let an admin vouch for someone's address, and mail them a sign-in link."""
    outbox.require_mail()
    person = get_object_or_404(User, pk=user_id)
    stored = addresses.address_of(person)
    form = PersonsAddressForm(posted(request), initial={"address": str(stored or "")})
    if form.is_valid():
        with form_errors(form):
            _save_persons(request, person, form)
            return redirect("accounts:persons_address", person.pk)
    latest = Mail.objects.filter(user=person, purpose=Purpose.SIGN_IN).first()
    context = {"person": person, "form": form, "address": stored, "mail": latest}
    return render(request, "accounts/mail/persons_address.html", context)


@transaction.atomic
def _save_persons(request: HttpRequest, person: User, form: PersonsAddressForm) -> None:
    text = form.cleaned_data["address"]
    if text != request.POST.get("address", "").strip():  # the form took over a newer value
        raise Refusal("The address has changed since you opened the page. Check it, and try again.")
    addresses.set_address(person, text)
    addresses.confirm_address(person)
    if "send" not in request.POST:
        messages.success(request, "Saved.")
    elif not (text and person.is_active):
        raise Refusal("A link needs an address, and an account that is not suspended.")
    else:
        admin = current_user(request)
        mail = Mail(purpose=Purpose.SIGN_IN, user=person, address=text, asked_by=admin)
        report_queued(request, outbox.queue([mail]))


@admin_required
def overview(request: HttpRequest) -> HttpResponse:
    outbox.require_mail()
    admin = current_user(request)
    if "again" in request.POST:
        _send_again(request, admin)
        return redirect(request.get_full_path())
    form = TestForm(posted(request), initial={"address": str(addresses.address_of(admin) or "")})
    if form.is_valid():
        mail = Mail(purpose=Purpose.TEST, user=admin, asked_by=admin, **form.cleaned_data)
        report_queued(request, outbox.queue([mail]))
        return redirect("accounts:mail")
    urgency = Case(
        When(purpose=Purpose.TEST, user=admin, then=0),
        When(pk__in=failed_resets(), then=1),
        When(~Q(problem=""), then=2),
        default=3,
    )
    # An erased collection's readers are there until a job has deleted them.
    mails = Mail.objects.exclude(reading__collection__presence=Presence.DISCARDED)
    mails = mails.select_related("user", "reading").order_by(urgency, "-pk")
    context = {
        "config": settings.MAIL,
        "public_url": settings.PUBLIC_URL,
        "unable_to_reset": unable_to_reset().count(),
        "form": form,
        "page": paginate(request, mails),
        "waiting": outbox.waiting().exists(),
    }
    return render(request, "accounts/mail/overview.html", context)


def _send_again(request: HttpRequest, admin: User) -> None:
    key = request.POST["again"]
    earlier = Mail.objects.filter(pk=key if key.isdecimal() and len(key) < 18 else 0).first()
    if not earlier:
        messages.info(request, "That message has already been sent again, or is no longer needed.")
        return
    kept = ("purpose", "address", "user_id", "reading_id", "course_id")
    mail = Mail(**{name: getattr(earlier, name) for name in kept})
    # A roster's or a reader's mail goes on naming the instructor whom its recipient knows.
    mail.asked_by = earlier.asked_by or admin
    report_queued(request, outbox.queue([mail]))

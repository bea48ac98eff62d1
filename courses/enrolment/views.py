"""Invitation links and rosters."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from accounts.access import current_user
from accounts.audit.recording import Kind, exported, record
from accounts.mail.confirming import request_confirmation
from accounts.mail.mailing import mailing_page
from accounts.models import User
from accounts.sign_in import sign_in_path
from common.limits import MAX_TABLE_BYTES
from common.web.forms import form_errors, posted
from common.web.pages import csv_download, paginate
from courses.access import taught_course
from courses.enrolment import invitations, rosters
from courses.enrolment.forms import InvitationForm, RosterForm, SignUpForm
from courses.enrolment.mail import roster_mailing
from courses.models import Course
from courses.services import enrol


def enrolment(request: HttpRequest, course_id: int) -> HttpResponse:
    user = current_user(request)
    course = taught_course(user, course_id)
    roster, outcome = RosterForm(posted(request), request.FILES or None), None
    if roster.is_valid():
        with form_errors(roster):
            file = roster.cleaned_data["file"]
            outcome = rosters.import_roster(course, user, file.read(MAX_TABLE_BYTES + 1), file.name)
    return _page(request, course, InvitationForm(), roster, outcome)


def invite(request: HttpRequest, course_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    if request.method != "POST":  # a refused form leaves the browser at this address
        return redirect(reverse("courses:enrolment", args=[course.pk], query=request.GET))
    form = InvitationForm(request.POST)
    if not form.is_valid():
        return _page(request, course, form, RosterForm())
    invitations.invite(course, form.cleaned_data["days"])
    return redirect("courses:enrolment", course.pk)


@require_POST
def revoke(request: HttpRequest, course_id: int, invitation_id: int) -> HttpResponse:
    taught_course(current_user(request), course_id).invitations.filter(pk=invitation_id).delete()
    messages.success(request, "The link no longer works. Those who joined by it stay.")
    return redirect("courses:enrolment", course_id)


def sign_in_links(request: HttpRequest, course_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    rows = [
        (each.username, each.get_full_name(), _link(request, each))
        for each in rosters.unused_accounts(course)
    ]
    file = csv_download([("username", "full_name", "link"), *rows], f"{course} links.csv")
    return exported(file, f"sign-in links of course {course.pk}")


def mail_links(request: HttpRequest, course_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    return mailing_page(request, roster_mailing(course), "courses/mail.html", {"course": course})


def _link(request: HttpRequest, user: User) -> str:
    return request.build_absolute_uri(sign_in_path(user))


def _page(
    request: HttpRequest,
    course: Course,
    invitation_form: InvitationForm,
    roster_form: RosterForm,
    outcome: rosters.RosterOutcome | None = None,
) -> HttpResponse:
    page = paginate(request, rosters.unused_accounts(course))
    if page:
        record(Kind.LINK_GIVEN, f"unused accounts' links, shown in course {course.pk}")
    context = {
        "course": course,
        "invitation_form": invitation_form,
        "roster_form": roster_form,
        "outcome": outcome,
        "invitations": [
            (each, request.build_absolute_uri(each.get_absolute_url()))
            for each in course.invitations.valid()
        ],
        "page": page,
        "links": [(user, _link(request, user)) for user in page],
        "mailing": settings.MAIL and roster_mailing(course),
    }
    return render(request, "courses/enrolment.html", context)


@login_not_required
@sensitive_post_parameters()
def join(request: HttpRequest, token: str) -> HttpResponse:
    course = invitations.invited_course(token)
    form = None
    if request.user.is_authenticated:
        if request.method == "POST":
            enrol(course, current_user(request))
            return _welcome(request, course)
    elif (form := SignUpForm(posted(request))).is_valid():
        with form_errors(form):
            newcomer = form.save(commit=False)
            invitations.sign_up(course, newcomer)
            login(request, newcomer, settings.ACCOUNT_BACKEND)
            record(Kind.SIGN_IN, "invitation", person=newcomer)
            if address := form.cleaned_data.get("address"):
                request_confirmation(newcomer, address)
                messages.info(request, f"To confirm {address}, open the link that we will mail it.")
            return _welcome(request, course)
    return render(request, "courses/join.html", {"course": course, "form": form})


def _welcome(request: HttpRequest, course: Course) -> HttpResponse:
    messages.success(request, f"You have joined {course}.")
    return redirect("quiz:home")

"""Mailing the sign-in links of a roster's accounts."""

from datetime import timedelta

from django.conf import settings

from accounts.mail import letters
from accounts.mail.mailing import Mailing, Recipient
from accounts.mail.models import Mail, MailAddress, Purpose
from accounts.mail.smtp import Letter
from common.errors import Refusal
from courses.enrolment.rosters import unused_accounts
from courses.models import Course


def roster_mailing(course: Course) -> Mailing:
    people = unused_accounts(course)
    addresses = dict(MailAddress.objects.filter(user__in=people).values_list("user", "address"))
    mails = Mail.objects.filter(purpose=Purpose.ROSTER, user__in=people)
    latest = {mail.user_id: mail for mail in mails}
    link_lasts = timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT)
    recipients = []
    for user in people:
        address = addresses.get(user.pk, "")
        draft = Mail(purpose=Purpose.ROSTER, user=user, course=course, address=address)
        name = user.get_full_name() or user.username
        recipients.append(Recipient(user.pk, name, draft, latest.get(user.pk), link_lasts))
    return Mailing(recipients)


def write_roster_letter(mail: Mail) -> Letter:
    user = letters.recipient(mail).user
    if not (mail.course and unused_accounts(mail.course).filter(pk=user.pk).exists()):
        raise Refusal("The account has been used since, or is no longer this course's to open.")
    return letters.letter(
        "Your course on EndoQuiz",
        letters.greeting(user.get_full_name()),
        f"{letters.asker(mail, 'Your instructor')} has enrolled you on “{mail.course}” in "
        "EndoQuiz, where you learn to read endomicroscopy.",
        *letters.sign_in_paragraphs(user),
        reply_to=mail.asked_by,
    )

"""What each kind of mail says. Rosters and rounds add their own to `WRITERS`."""

from collections.abc import Callable

from django.conf import settings
from django.urls import reverse

from accounts.mail.addresses import address_of, confirmation_path
from accounts.mail.models import Mail, MailAddress, Purpose
from accounts.mail.smtp import Letter
from accounts.models import User
from accounts.sign_in import mailed_reset_path, mailed_sign_in_path
from accounts.sso.identities import working_identities
from common.errors import Refusal

ADDRESS_CHANGED = "The address has changed."


def letter(subject: str, *paragraphs: str, reply_to: User | None = None) -> Letter:
    """Compose a letter. Each paragraph is one line, so that no name can add one of its own."""
    address = reply_to and address_of(reply_to)
    body = "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
    return Letter(subject, body, address.address if address and address.confirmed_at else "")


def link(path: str) -> str:
    return settings.PUBLIC_URL + path


def greeting(name: str) -> str:
    return f"Dear {name}," if name and "@" not in name else "Hello,"


def asker(mail: Mail, otherwise: str) -> str:
    return (mail.asked_by.get_full_name() or mail.asked_by.username) if mail.asked_by else otherwise


def recipient(mail: Mail) -> MailAddress:
    """Return the address of the mail's account, or refuse if it should no longer be written to."""
    addresses = MailAddress.objects.select_related("user")
    if not (address := addresses.filter(user=mail.user_id or 0, address=mail.address).first()):
        raise Refusal(ADDRESS_CHANGED)
    if not address.user.is_active:
        raise Refusal("The account is suspended.")
    return address


def sign_in_paragraphs(user: User) -> list[str]:
    return [
        f"Your sign-in name is {user.username}. Open this link to sign in and choose a password:",
        link(mailed_sign_in_path(user)),
        "It works once, within a week. It is yours alone, so do not pass it on.",
    ]


def _reset(mail: Mail) -> Letter:
    address = recipient(mail)
    user = address.user
    if not address.confirmed_at:
        raise Refusal("The address is no longer confirmed.")
    if user.last_login and user.last_login > mail.asked_at:
        raise Refusal("They have signed in since.")
    # A link would let in someone whom their organisation has since shut out.
    if not user.has_usable_password() and working_identities(user).exists():
        way_in = [
            "It has no password. Choose “Sign in with your organisation” here:",
            link(reverse("accounts:sign_in")),
        ]
    else:
        way_in = [
            "To choose one, open this link. It works once, within an hour:",
            link(mailed_reset_path(user)),
        ]
    return letter(
        "Your EndoQuiz password",
        greeting(user.get_full_name()),
        f"Someone asked for a new password for your EndoQuiz account, {user.username}.",
        *way_in,
        "If it was not you, do nothing. Your account has not changed.",
    )


def _sign_in(mail: Mail) -> Letter:
    user = recipient(mail).user
    return letter(
        "Your link to EndoQuiz",
        greeting(user.get_full_name()),
        f"{asker(mail, 'An admin')} has sent you a link to your EndoQuiz account.",
        *sign_in_paragraphs(user),
        reply_to=mail.asked_by,
    )


def _confirmation(mail: Mail) -> Letter:
    # With no name in it: anyone with an account can have this sent to any address.
    return letter(
        "Confirm your address for EndoQuiz",
        greeting(""),
        "To have password resets sent to this address, open this link within a week and sign in:",
        link(confirmation_path(recipient(mail))),
        "If you did not enter this address in EndoQuiz, do nothing.",
    )


def _test(mail: Mail) -> Letter:
    return letter(
        "A test from EndoQuiz",
        "Mail from EndoQuiz reaches you. Check that this link opens it, as all its links begin so:",
        link("/"),
    )


# Each is called just before sending, and refuses if its mail should no longer go.
WRITERS: dict[str, Callable[[Mail], Letter]] = {
    Purpose.RESET: _reset,
    Purpose.SIGN_IN: _sign_in,
    Purpose.CONFIRMATION: _confirmation,
    Purpose.TEST: _test,
}

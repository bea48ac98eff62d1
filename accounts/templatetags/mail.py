"""Mail's parts of other pages."""

from django import template
from django.conf import settings

from accounts.mail.addresses import address_of
from accounts.mail.resets import failed_resets
from jobs.models import Worker

register = template.Library()

register.filter("mail_address", address_of)


@register.simple_tag
def mail_is_on() -> bool:
    return bool(settings.MAIL)


@register.simple_tag
def with_failed_mail(text: str) -> str:
    """Add the number of failed resets to an admin's link. Nobody else hears of them."""
    failed = failed_resets().count() if settings.MAIL else 0
    return f"{text} ({failed:,} not sent)" if failed else text


@register.simple_tag
def worker_is_alive() -> bool:
    return Worker.any_alive()

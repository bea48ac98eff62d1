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
def mail_nav_text() -> str:
    """Name the admins' Mail page. Nobody else hears of a reset that failed."""
    failed = failed_resets().count()
    return f"Mail ({failed:,} failed)" if failed else "Mail"


@register.simple_tag
def worker_is_alive() -> bool:
    return Worker.any_alive()

"""Filters that show a point in time in the installation's zone. Every template has them."""

from datetime import datetime

from django import template
from django.utils import dateformat, timezone
from django.utils.html import format_html

register = template.Library()


def with_zone(value: datetime) -> str:
    """Format a point in time like 5 Mar 2027, 14:30 CET."""
    local = timezone.localtime(value)
    # Django's own "T" is blank in the hour that repeats in autumn, when it is needed most.
    zone = local.tzname() or ""
    if not zone.isalpha():  # many zones have only an offset, such as -03
        zone = f"UTC{zone}"
    return f"{dateformat.format(local, 'j M Y, H:i')} {zone}"


@register.filter
def moment(value: datetime | None) -> str:
    """Show a date, a time and its zone."""
    if not value:
        return ""
    return format_html('<time datetime="{}">{}</time>', _iso(value), with_zone(value))


@register.filter
def deadline(value: datetime) -> str:
    """Like `moment`, after the day of the week."""
    return format_html("{} {}", dateformat.format(timezone.localtime(value), "l"), moment(value))


@register.filter
def day(value: datetime | None) -> str:
    """Show a date alone, with the time and its zone as a tooltip."""
    if not value:
        return ""
    date = dateformat.format(timezone.localtime(value), "j M Y")
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', _iso(value), with_zone(value), date
    )


def _iso(value: datetime) -> str:
    return timezone.localtime(value).isoformat(timespec="minutes")

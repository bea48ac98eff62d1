"""Filters that format numbers. What could not be computed shows as a dash."""

import math

from django import template
from django.utils.html import format_html

from common.proportions import Proportion, wilson_interval

register = template.Library()


def _formatted(value: object, specification: str) -> str:
    if not isinstance(value, int | float) or not math.isfinite(value):
        return "–"
    return format(value, specification).replace("-", "−")


@register.filter
def percent(share: object, decimals: int = 0) -> str:
    return _formatted(share, f"z.{decimals}%")


@register.filter
def fixed(value: object, decimals: int = 2) -> str:
    return _formatted(value, f"z.{decimals}f")


@register.filter
def with_interval(proportion: Proportion | None) -> str:
    """Format a proportion like 85% (64–95%)."""
    if not proportion or not proportion.total:
        return "–"
    low, high = wilson_interval(*proportion)
    return with_range(percent(proportion.value), f"{100 * low:.0f}–{high:.0%}")


def with_range(value: str, interval: str) -> str:
    return format_html('{} <small class="muted">({})</small>', value, interval)

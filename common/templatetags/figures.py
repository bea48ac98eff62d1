"""Numbers in pages. What could not be computed shows as a dash."""

import math

from django import template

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

"""The environment variable that says how long lines are kept. The settings import this."""

import re
from collections.abc import Mapping

from common.errors import Refusal


def read_audit_days(environment: Mapping[str, str]) -> int:
    """Return the number of days, or 0 for ever."""
    text = environment.get("ENDOQUIZ_AUDIT_DAYS", "").strip() or "730"
    if not re.fullmatch("[0-9]{1,5}", text):
        raise Refusal("ENDOQUIZ_AUDIT_DAYS must be a number of days up to 99999, or 0 for ever.")
    return int(text)

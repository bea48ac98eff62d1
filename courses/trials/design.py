"""What an instructor decides about a trial."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from common.errors import Refusal
from common.limits import MAX_CONSENT_TEXT
from courses.models import Stratification, Trial

MIN_ARMS, MAX_ARMS = 2, 4


class ArmPolicy(NamedTuple):
    policy: str
    level: int | None = None


@dataclass(frozen=True)
class Design:
    name: str
    consent_text: str
    policies: tuple[ArmPolicy, ...]
    cases: int  # in each arm
    due_at: datetime
    stratify_by: str = Stratification.NONE.value
    roster_column: str = ""

    @classmethod
    def of(cls, trial: Trial) -> Self:
        assignments = [arm.assignment for arm in trial.arms.select_related("assignment")]
        return cls(
            trial.name,
            trial.consent_text,
            tuple(ArmPolicy(each.policy, each.level) for each in assignments),
            assignments[0].cases,
            assignments[0].due_at,
            trial.stratify_by,
            trial.roster_column,
        )

    @property
    def version(self) -> str:
        """What a page sends back, so that only the design that was shown gets locked."""
        return _digest(repr(self))

    @property
    def consent_version(self) -> str:
        """The same for what a trainee agrees to. It tells nothing of the policies."""
        return _digest(f"{self.cases}:{self.consent_text}")

    def check(self) -> None:
        if not MIN_ARMS <= len(self.policies) <= MAX_ARMS:
            raise Refusal(f"A trial has from {MIN_ARMS} to {MAX_ARMS} arms.")
        if len(set(self.policies)) < len(self.policies):
            raise Refusal("Each arm needs its own way of choosing cases.")
        if not self.consent_text.strip():
            raise Refusal("Write the consent text.")
        if len(self.consent_text) > MAX_CONSENT_TEXT:
            raise Refusal(f"The consent text may have {MAX_CONSENT_TEXT:,} characters.")
        if self.stratify_by not in Stratification.values:
            raise Refusal("Balance the arms by the Before score, a roster column or nothing.")
        if (self.stratify_by == Stratification.ROSTER) != bool(self.roster_column):
            raise Refusal("Name a column when, and only when, the arms are balanced by the roster.")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]

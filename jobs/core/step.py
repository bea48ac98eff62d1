from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Step:
    """Work to be done: a registered kind, a title for people, and JSON arguments."""

    kind: str
    title: str
    arguments: dict[str, Any] = field(default_factory=dict)

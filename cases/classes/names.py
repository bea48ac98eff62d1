"""Finding a class or a subtype by a name that it has, or had before it was renamed."""

from collections.abc import Iterable
from typing import TypeVar

from cases.models import Collection, Label, Subtype
from common.errors import Refusal
from common.text import fold, quoted

Named = TypeVar("Named", Label, Subtype)


def by_name(rows: Iterable[Named]) -> dict[str, Named]:
    """Map folded names to rows. A present name wins over another row's former one."""
    rows = list(rows)
    former = {fold(name): row for row in rows for name in row.former_names}
    return former | {fold(row.name): row for row in rows}


def label_named(collection: Collection, name: str) -> Label:
    if label := by_name(collection.labels.all()).get(fold(name)):
        return label
    raise Refusal(f"This collection has no class {quoted(name)}.")

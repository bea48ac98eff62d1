"""The stored report of a collection's live model."""

from typing import Any

from cases.models import Collection
from common.errors import Conflict
from common.text import quoted


def evaluation(collection: Collection) -> dict[str, Any]:
    live = collection.difficulty_models.filter(live=True)
    if not (report := live.values_list("report", flat=True).first()):
        raise Conflict(
            f"{quoted(collection.name)} has not been analysed yet. Import cases, or rebuild it."
        )
    return {"collection": collection.name, "synthetic": collection.synthetic, **report}

from ratings.models.ratings import (
    MAX_STORED_NAME,
    Expertise,
    Rating,
    RatingCount,
    RatingImport,
    RatingUpload,
    Reader,
)
from ratings.models.rounds import Reading, ReadingItem, Round

__all__ = [
    "MAX_STORED_NAME",
    "Expertise",
    "Rating",
    "RatingCount",
    "RatingImport",
    "RatingUpload",
    "Reader",
    "Reading",
    "ReadingItem",
    "Round",
]

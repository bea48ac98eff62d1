from ratings.models.ratings import (
    MAX_STORED_NAME,
    Expertise,
    IsShown,
    Rating,
    RatingCount,
    RatingImport,
    RatingUpload,
    Reader,
    delete_idle_readers,
)
from ratings.models.rounds import Reading, ReadingItem, Round

__all__ = [
    "MAX_STORED_NAME",
    "Expertise",
    "IsShown",
    "Rating",
    "RatingCount",
    "RatingImport",
    "RatingUpload",
    "Reader",
    "Reading",
    "ReadingItem",
    "Round",
    "delete_idle_readers",
]

from difficulty.models.ratings import (
    Expertise,
    Rating,
    RatingCount,
    RatingImport,
    RatingUpload,
    Reader,
)

__all__ = [
    "Expertise",
    "Rating",
    "RatingCount",
    "RatingImport",
    "RatingUpload",
    "Reader",
]

from difficulty.models.difficulties import CaseDifficulty, DifficultyModel
from difficulty.models.ratings import (
    Expertise,
    Rating,
    RatingCount,
    RatingImport,
    RatingUpload,
    Reader,
)

__all__ = [
    "CaseDifficulty",
    "DifficultyModel",
    "Expertise",
    "Rating",
    "RatingCount",
    "RatingImport",
    "RatingUpload",
    "Reader",
]

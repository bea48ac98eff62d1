"""The levels and their names. Models import this, so it loads no numerical library."""

from typing import NamedTuple


class Level(NamedTuple):
    number: int
    name: str
    meaning: str


LEVELS = [
    Level(1, "Textbook", "clear examples of each diagnosis"),
    Level(2, "Typical", "clear cases, a little short of the textbook"),
    Level(3, "Mixed", "cases with clear and doubtful signs together"),
    Level(4, "Subtle", "cases that resemble another diagnosis"),
    Level(5, "Hardest", "the cases most likely to be misread"),
]

"""The names of the levels, and the level of a trainee or a difficulty."""

from typing import NamedTuple

from quiz.learning.bank import Bank
from quiz.learning.levels import level_targets, nearest_level
from quiz.models import Ability


class Level(NamedTuple):
    number: int
    name: str
    meaning: str


LEVELS = [
    Level(1, "Textbook", "clear examples of each diagnosis"),
    Level(2, "Typical", "mostly clear, with the odd doubtful case"),
    Level(3, "Mixed", "clear and doubtful cases together"),
    Level(4, "Subtle", "many cases that resemble another diagnosis"),
    Level(5, "Hardest", "the cases most likely to be misread"),
]


def level_of(ability: Ability, bank: Bank) -> Level | None:
    """Return the level where the trainee is right three times in four, if they have begun."""
    if not ability.answers or not len(bank):
        return None
    return level_at(bank.difficulty_for(ability.skill_now()), bank)


def level_at(difficulty: float | None, bank: Bank) -> Level | None:
    if difficulty is None or not len(bank):
        return None
    return LEVELS[nearest_level(level_targets(bank), difficulty) - 1]

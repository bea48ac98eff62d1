"""The names of the levels, and the level of a trainee or a case."""

from typing import NamedTuple

from quiz.learning.bank import Bank
from quiz.learning.levels import class_targets, level_targets, nearest_level
from quiz.models import Ability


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


def level_of(ability: Ability, bank: Bank) -> Level | None:
    """Return the level where the trainee is right three times in four, if they have begun."""
    if not ability.answers or not len(bank):
        return None
    target = bank.difficulty_for(ability.skill_now())
    return LEVELS[nearest_level(level_targets(bank), target) - 1]


def level_at(difficulty: float | None, label_id: int, bank: Bank) -> Level | None:
    """Return the level that asks cases of this class and difficulty."""
    if difficulty is None or not len(bank):
        return None
    return LEVELS[nearest_level(class_targets(bank, label_id), difficulty) - 1]

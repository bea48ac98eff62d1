"""The level of a trainee or a case."""

from quiz.learning.bank import Bank
from quiz.learning.levels import class_targets, level_targets, nearest_level
from quiz.learning.scale import LEVELS, Level
from quiz.models import Ability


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

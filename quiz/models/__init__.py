from quiz.models.abilities import Ability
from quiz.models.answers import Answer, Confidence, Dispute
from quiz.models.frozen import FrozenBank, FrozenDifficulty
from quiz.models.lessons import Lesson, LessonCase, LessonPage, LessonProgress
from quiz.models.quizzes import Item, Mode, Quiz

__all__ = [
    "Ability",
    "Answer",
    "Confidence",
    "Dispute",
    "FrozenBank",
    "FrozenDifficulty",
    "Item",
    "Lesson",
    "LessonCase",
    "LessonPage",
    "LessonProgress",
    "Mode",
    "Quiz",
]

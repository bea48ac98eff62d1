from quiz.models.abilities import Ability
from quiz.models.answers import Answer, Confidence, Dispute
from quiz.models.courses import Course, Invitation
from quiz.models.exams import Exam, Occasion, Paper, Sitting
from quiz.models.quizzes import Item, Mode, Quiz

__all__ = [
    "Ability",
    "Answer",
    "Confidence",
    "Course",
    "Dispute",
    "Exam",
    "Invitation",
    "Item",
    "Mode",
    "Occasion",
    "Paper",
    "Quiz",
    "Sitting",
]

from courses.models.assignments import AssignedQuiz, Assignment, Policy, describe_policy
from courses.models.courses import REPEAT_WINDOW, Course, Invitation
from courses.models.exams import Exam, Occasion, Paper, Sitting
from courses.models.trials import Arm, Participant, Stratification, Trial

__all__ = [
    "REPEAT_WINDOW",
    "Arm",
    "AssignedQuiz",
    "Assignment",
    "Course",
    "Exam",
    "Invitation",
    "Occasion",
    "Paper",
    "Participant",
    "Policy",
    "Sitting",
    "Stratification",
    "Trial",
    "describe_policy",
]

"""Ending a quiz before its last case."""

from typing import Any

from django.utils import timezone

from accounts.models import User
from cases.rebuilds import request_recalibration
from common.errors import Conflict
from quiz.locking import optimistic_lock, retry_on_stale_write
from quiz.models import Quiz
from quiz.visibility import own_quiz


@retry_on_stale_write
def end_quiz(user: User, quiz_id: int) -> Quiz:
    """End a practice quiz early. Its answers are kept, and the pending case is never revealed."""
    quiz = own_quiz(user, quiz_id)
    if quiz.is_open:
        if not quiz.is_practice:
            raise Conflict("An exam ends with its last case, or when it closes.")
        finish(quiz)
        quiz.refresh_from_db()
    return quiz


def finish(quiz: Quiz, **changes: Any) -> None:
    with optimistic_lock(quiz.ability):
        Quiz.objects.filter(pk=quiz.pk).update(finished_at=timezone.now(), plan=[], **changes)
        if quiz.answered and quiz.is_practice:
            request_recalibration(quiz.collection)

"""Taking an answer: once, whatever the network or the trainee's finger does."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.utils import timezone

from accounts.models import User
from cases.rebuilds import request_recalibration
from common.errors import Conflict
from quiz.learning.learner import Challenge, observe, side_of
from quiz.learning.memory import Memory
from quiz.locking import optimistic_lock, retry_on_stale_write
from quiz.models import Answer, Quiz
from quiz.taking.choices import resolve
from quiz.visibility import SET_ASIDE, own_item, pending_cases
from retrieval.lookup import examples_for

SIMILAR_CASES = 5
# A trainee's answers reach the difficulties in batches of this size, or when a quiz ends.
_RECALIBRATE_EVERY = 20


@retry_on_stale_write
def record_answer(
    user: User,
    item_id: UUID,
    choice: str,
    *,
    subtype: str = "",
    confidence: str = "",
    seconds: float | None = None,
) -> Answer:
    """Without `seconds`, the time since the item was drawn is recorded."""
    item = own_item(user, item_id)
    quiz = item.quiz
    if item.reserved and not quiz.is_exam:
        raise Conflict(SET_ASIDE)
    chosen, subtype_id = resolve(quiz.choices, choice, subtype)
    if earlier := getattr(item, "answer", None):
        said = (earlier.choice_id, earlier.subtype_id, earlier.confidence)
        if said != (chosen["id"], subtype_id, confidence):
            raise Conflict("This case already has a different answer, which stands.")
        return earlier
    if not quiz.is_open:
        raise Conflict(f"This {'exam has closed' if quiz.is_exam else 'quiz has ended'}.")

    now = timezone.now()
    answer = Answer(
        item=item,
        choice_id=chosen["id"],
        subtype_id=subtype_id,
        confidence=confidence,
        seconds=max((now - item.drawn_at).total_seconds(), 0) if seconds is None else seconds,
        answered_at=now,
    )
    learnt = {} if quiz.is_exam else _teach(answer)
    quiz.answered += 1
    quiz.finished_at = now if quiz.answered == quiz.length else None
    with optimistic_lock(quiz.ability, **learnt):
        answer.save(force_insert=True)
        Quiz.objects.filter(pk=quiz.pk).update(
            answered=quiz.answered, revealed=quiz.revealed, finished_at=quiz.finished_at
        )
        if learnt and (quiz.finished_at or quiz.answered % _RECALIBRATE_EVERY == 0):
            request_recalibration(quiz.collection)
    return answer


def _teach(answer: Answer) -> dict[str, Any]:
    """Fills in a practice answer's examples and estimate. Returns the Ability's new values."""
    item, quiz, ability = answer.item, answer.item.quiz, answer.item.quiz.ability
    truth = item.case.label_id
    positive = next(choice["positive"] for choice in quiz.choices if choice["id"] == truth)
    correct = answer.choice_id == truth

    to_come = {*quiz.plan, *pending_cases(ability.pk).values()}
    similar, other_class = examples_for(item.case_id, positive, SIMILAR_CASES, to_come)
    answer.similar = [[match.case_id, match.distance] for match in similar]
    answer.other_class = [other_class.case_id, other_class.distance] if other_class else None
    answer.example_classes = {e.case_id: e.positive for e in (*similar, other_class) if e}
    examples = list(answer.example_classes)
    quiz.revealed = sorted({*quiz.revealed, item.case_id, *examples})

    now, memory = answer.answered_at.timestamp(), Memory.unpack(ability.memory)
    answer.weight = memory.weight(item.case_id, now)
    assert item.logit is not None and item.logit_sd is not None  # only an exam's are empty
    challenge = Challenge(item.logit, item.logit_sd, side_of(positive))
    skill, _ = observe(ability.skill_at(answer.answered_at), challenge, correct, answer.weight)
    answer.ability, answer.ability_sd = skill.ability, skill.ability_sd
    return {
        "skill": asdict(skill),
        "memory": memory.after_answer(item.case_id, correct, examples, ability.answers, now).pack(),
        "answers": ability.answers + 1,
        "answered_at": answer.answered_at,
    }

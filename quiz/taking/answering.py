"""Recording answers."""

from typing import Any
from uuid import UUID

from django.utils import timezone

from accounts.models import Role, User
from cases.rebuilds import request_recalibration
from common.errors import Conflict
from common.prepared import update_row
from common.text import quoted
from quiz.learning.learner import AnswerEvent, CaseEstimate, advance
from quiz.learning.memory import Memory
from quiz.locking import optimistic_lock, retry_on_stale_write
from quiz.models import Answer, Quiz
from quiz.taking.choices import classes_of, resolve, subtypes_of
from quiz.taking.examples import choose_examples
from quiz.visibility import own_item, require_answerable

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
    """Record an answer. Idempotent. `seconds` defaults to the time since the item was drawn."""
    item = own_item(user, item_id)
    quiz = item.quiz
    require_answerable(item)
    chosen, subtype_id = resolve(quiz.choices, choice, subtype)
    classes = {label.pk: label for label in classes_of(quiz.collection_id)}
    if chosen["id"] not in classes:
        raise Conflict(f"{quoted(chosen['name'])} is no longer one of the choices. Choose again.")
    if subtype_id and all(each.pk != subtype_id for each in subtypes_of(quiz.collection_id)):
        subtype_id = None  # removed since it was offered; the diagnosis stands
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
        choice=classes[chosen["id"]],
        subtype_id=subtype_id,
        confidence=confidence,
        seconds=max((now - item.drawn_at).total_seconds(), 0) if seconds is None else seconds,
        answered_at=now,
        by_trainee=user.role == Role.TRAINEE,
    )
    changes = {}
    if quiz.is_practice:
        _store_examples(answer)
        changes = _update_skill(answer, list(classes))
    quiz.answered += 1
    quiz.finished_at = now if quiz.answered == quiz.length else None
    with optimistic_lock(quiz.ability, **changes):
        answer.save(force_insert=True)
        update_row(
            Quiz,
            {"id": quiz.pk},
            answered=quiz.answered,
            revealed=quiz.revealed,
            finished_at=quiz.finished_at,
        )
        if quiz.is_practice and (quiz.finished_at or quiz.answered % _RECALIBRATE_EVERY == 0):
            request_recalibration(quiz.collection)
    return answer


def _store_examples(answer: Answer) -> None:
    """Fill in the cases that the feedback will show, and note that the quiz has shown them."""
    quiz = answer.item.quiz
    same, other, similar = choose_examples(answer)
    answer.similar = [[each.case_id, each.distance] for each in similar]
    answer.same_class = [same.case_id, same.distance] if same else None
    answer.other_class = [other.case_id, other.distance] if other else None
    shown = (answer.item.case_id, *(pk for pk, _ in answer.examples))
    quiz.revealed = sorted({*quiz.revealed, *shown})


def _update_skill(answer: Answer, classes: list[int]) -> dict[str, Any]:
    """Fill in the answer's weight and estimate, and return the Ability's new values."""
    item, ability = answer.item, answer.item.quiz.ability
    now, memory = answer.answered_at.timestamp(), Memory.unpack(ability.memory)
    answer.weight = memory.weight(item.case_id, now)
    assert item.logit is not None and item.logit_sd is not None  # only an exam's can be empty
    challenge = CaseEstimate(item.logit, item.logit_sd, item.case.label_id)
    event = AnswerEvent(challenge, classes, answer.correct, answer.weight, now)
    state, _ = advance(ability.state, event)
    answer.ability, answer.ability_sd = state.skill.ability, state.skill.ability_sd
    examples = [pk for pk, _ in answer.examples]
    memory = memory.after_answer(item.case_id, answer.correct, examples, ability.answers, now)
    return {
        "skill": state.skill.to_dict(),
        "memory": memory.pack(),
        "answers": ability.answers + 1,
        "answered_at": answer.answered_at,
    }

"""Abilities outside a quiz: cases seen elsewhere, replays after a change, and first answers."""

from collections.abc import Iterable
from functools import cache

from django.db import connection
from django.db.models import F, Q
from django.utils import timezone

from accounts.models import Role, User
from cases.models import Collection, Media
from difficulty.prediction.evidence import FirstAnswer
from quiz.banks import difficulties
from quiz.learning.learner import AnswerEvent, CaseEstimate, LearnerState, advance
from quiz.learning.levels import LEVELS
from quiz.learning.memory import FAMILIAR_WEIGHT, Memory
from quiz.locking import optimistic_lock, retry_on_stale_write
from quiz.models import Ability, Answer, Mode
from quiz.models.answers import CORRECT
from quiz.models.quizzes import PRACTICE_MODES

# bulk_update would hold the write lock for seconds while it built its CASE expression.
_REWRITE_CURVE = f"UPDATE {Answer._meta.db_table} SET ability = %s, ability_sd = %s WHERE id = %s"
# An erased patient's cases leave the collection at once, but answers to them wait for a purge.
_NOT_ERASED = Q(item__case__collection=F("item__quiz__collection"))


def mark_seen(user: User, collection: Collection, case_ids: Iterable[int]) -> None:
    """Record that these cases were shown with their diagnoses, as by a lesson or the atlas.

    Later answers to them count half, and quizzes that are open now ask others where they can.
    """
    if shown := list(case_ids):
        _remember(user, collection, shown)


def mark_seen_elsewhere(user: User, collection: Collection) -> None:
    """Mark as seen the cases whose files the user has been shown in another collection."""
    others = dict(user.abilities.values_list("collection", "memory"))
    here = Memory.unpack(others.pop(collection.pk, b""))
    if not others:
        return
    questions = Media.objects.asked().order_by()
    own = questions.filter(collection=collection)
    twins = questions.filter(collection__in=others, checksum__in=own.values("checksum"))
    met = {case for memory in others.values() for case in Memory.unpack(memory).case_ids}
    if files := {file for case, file in twins.values_list("case", "checksum") if case in met}:
        seen = {case for case, file in own.values_list("case", "checksum") if file in files}
        mark_seen(user, collection, seen.difference(here.case_ids))


@retry_on_stale_write
def _remember(user: User, collection: Collection, case_ids: list[int]) -> None:
    ability, _ = Ability.objects.get_or_create(trainee=user, collection=collection)
    memory = Memory.unpack(ability.memory).after_seeing(case_ids, timezone.now().timestamp())
    with optimistic_lock(ability, memory=memory.pack()):
        pass


def replay_abilities(collection: Collection) -> None:
    """Replay each trainee's answers on the live difficulties, or on their trial's frozen ones."""

    @cache
    def logits(frozen_id: int | None) -> dict[int, tuple[float, float]]:
        rows = difficulties(collection.pk, frozen_id).values_list("case", "logit", "logit_sd")
        return {case: (logit, sd) for case, logit, sd in rows}

    classes = list(collection.labels.values_list("pk", flat=True))
    practised = collection.abilities.filter(answers__gt=0)
    for pk, frozen_id in list(practised.values_list("pk", "frozen_bank")):
        _replay(pk, logits(frozen_id), classes)


@retry_on_stale_write
def _replay(ability_id: int, logits: dict[int, tuple[float, float]], classes: list[int]) -> None:
    ability = Ability.objects.filter(pk=ability_id).first()
    if ability is None:  # erased meanwhile
        return
    state, answers = LearnerState(), 0
    missed_turns: dict[int, int] = {}
    curve: dict[int, tuple[float, float]] = {}
    last_pk = 0
    # A busy trainee answers while a long history is replayed: catch up instead of starting over.
    while rows := _answers_after(ability, last_pk):
        for last_pk, time, weight, correct, case, label, *as_drawn in rows:
            logit, logit_sd = logits.get(case, as_drawn)
            challenge = CaseEstimate(logit, logit_sd, label)
            event = AnswerEvent(challenge, classes, correct, weight, time.timestamp())
            state, _ = advance(state, event)
            curve[last_pk] = (state.skill.ability, state.skill.ability_sd)
            if correct:
                missed_turns.pop(case, None)
            else:
                missed_turns[case] = answers
            answers += 1
        ability.refresh_from_db()
    memory = Memory.unpack(ability.memory).regraded(missed_turns)
    with (
        optimistic_lock(
            ability, skill=state.skill.to_dict(), memory=memory.pack(), answers=answers
        ),
        connection.cursor() as cursor,
    ):
        cursor.executemany(_REWRITE_CURVE, [(*point, pk) for pk, point in curve.items()])


def _answers_after(ability: Ability, pk: int) -> list[tuple]:
    return list(
        Answer.objects.in_practice()
        .filter(_NOT_ERASED, item__quiz__ability=ability, pk__gt=pk)
        .order_by("pk")
        .values_list(
            "pk",
            "answered_at",
            "weight",
            CORRECT,
            "item__case",
            "item__case__label",
            "item__logit",
            "item__logit_sd",
        )
    )


def first_answers(collection: Collection) -> list[FirstAnswer]:
    """Return each trainee's first practice answer to each case, with its weight, in time order.

    Staff are left out, and so is an owner who no longer is one: they may have written the
    diagnoses. Release 1 did not record roles, so its answers go by the present one.
    """
    by_trainee = Q(by_trainee=True) | Q(by_trainee=None, item__quiz__trainee__role=Role.TRAINEE)
    quiz = "item__quiz__trainee", "item__quiz__mode", "item__quiz__level"
    rows = (
        Answer.objects.filter(by_trainee, _NOT_ERASED, item__quiz__collection=collection)
        .order_by("pk")
        .values_list(*quiz, "item__case", CORRECT, "weight")
    )
    first: dict[tuple[int, int], FirstAnswer] = {}
    examined: set[tuple[int, int]] = set()
    for learner, mode, level, case, correct, weight in rows:
        pair = learner, case
        if mode not in PRACTICE_MODES:
            examined.add(pair)
        elif pair not in first and learner != collection.owner_id:
            # An exam's results give its diagnoses, and its cases may come back into practice.
            most = FAMILIAR_WEIGHT if pair in examined else 1.0
            chosen = level - (LEVELS + 1) // 2 if level and mode == Mode.LEVEL else 0
            first[pair] = FirstAnswer(learner, case, correct, min(weight, most), chosen)
    return list(first.values())

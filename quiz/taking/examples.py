"""Choosing the cases that an answer's feedback shows beside it."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet

from cases.models import Case
from common.prepared import prepared
from quiz.banks import bank_of
from quiz.models import Answer
from quiz.visibility import pending_cases, trainee_cases
from retrieval.lookup import ClassFilter, IndexedCase, Neighbour, indexed_among, neighbours_of

SIMILAR_CASES = 5


class Examples(NamedTuple):
    same_class: Neighbour | None
    other_class: Neighbour | None  # after a miss, of the class that was chosen
    similar: list[Neighbour]


@prepared
def _candidates(
    index_id: int, patient_id: int, positions: list[int]
) -> QuerySet[Case, IndexedCase]:
    return indexed_among(trainee_cases(), index_id, patient_id, positions)


def choose_examples(answer: Answer) -> Examples:
    """Choose the nearest cases of other patients that the quiz can do without.

    A quiz never asks a case that it has shown, so each new one uses up a spare case. Where a
    diagnosis has no other example, a planned case is shown, and a spare one asked in its place.
    """
    case, quiz = answer.item.case, answer.item.quiz
    asked = set(pending_cases(quiz.ability_id).values())
    shown = set(quiz.revealed)
    kept = set(quiz.plan) - shown - asked
    to_come = kept | asked
    same = ClassFilter(case.label_id)
    other = ClassFilter(case.label_id, False) if answer.correct else ClassFilter(answer.choice_id)
    found = neighbours_of(case.pk, SIMILAR_CASES, [same, other], _candidates, to_come)
    unplanned = [each for each in found if each.case_id not in to_come]
    planned = [each for each in found if each.case_id in kept]

    bank = bank_of(quiz)
    remaining = quiz.length - quiz.answered - 1
    spare = int(bank.without(shown | asked).sum()) - remaining

    def take(candidates: Iterable[Neighbour], count: int, keep: int = 0) -> list[Neighbour]:
        nonlocal spare
        taken: list[Neighbour] = []
        for each in candidates:
            if len(taken) < count and (each.case_id in shown or spare > keep):
                spare -= each.case_id not in shown
                shown.add(each.case_id)
                taken.append(each)
        return taken

    def nearest(wanted: ClassFilter) -> Neighbour | None:
        of_class = (each for each in (*unplanned, *planned) if wanted.admits(each.label_id))
        return next(iter(take(of_class, 1)), None)

    same_class, other_class = nearest(same), nearest(other)
    # Later answers need an example of each diagnosis more than this one needs a fifth.
    unshown = set(bank.classes).difference(bank.label[bank.positions(shown)].tolist())
    similar = take(unplanned, SIMILAR_CASES, keep=min(len(unshown), remaining))
    return Examples(same_class, other_class, similar)

"""What a trainee may see of an item and of the cases shown with its answer."""

from dataclasses import dataclass
from typing import NamedTuple

from django.core.exceptions import PermissionDenied
from django.http import Http404

from cases.models import Case
from difficulty.models import Expertise
from difficulty.services.lookup import physician_votes
from quiz.models import Answer, Item
from quiz.services.blinding import feedback_is_withheld

SET_ASIDE = "This case has been set aside for exams."
_PANELS = {Expertise.EXPERT.value: "Experts", Expertise.NON_EXPERT.value: "Non-experts"}


@dataclass(frozen=True)
class Example:
    number: int  # its place in Answer.examples, by which its media is asked for
    case: Case
    distance: float


def shown_examples(answer: Answer) -> tuple[list[Example], Example | None]:
    """The similar cases and the nearest of the other class, less any that have left practice."""
    ids = [case_id for case_id, _ in answer.examples]
    cases = Case.objects.for_practice().defer("features").in_bulk(ids)
    examples = [
        Example(number, cases[case_id], distance)
        for number, (case_id, distance) in enumerate(answer.examples)
        if case_id in cases
    ]
    similar = [example for example in examples if example.number < len(answer.similar)]
    return similar, next(iter(examples[len(similar) :]), None)


class PanelVotes(NamedTuple):
    name: str
    readers: int
    agreeing: int  # with the reference diagnosis


def panel_votes(case: Case) -> list[PanelVotes]:
    return [
        PanelVotes(
            _PANELS.get(votes.expertise, "Readers"),
            votes.readers,
            votes.positive if case.label.positive else votes.negative,
        )
        for votes in physician_votes(case)
    ]


def why_closed(item: Item) -> str:
    """Why the item's feedback cannot be shown now, or nothing if it can."""
    if not hasattr(item, "answer"):
        return "This case has not been answered."
    if item.quiz.is_exam:
        return "An exam gives no feedback until it has closed."
    if item.reserved:
        return SET_ASIDE
    if feedback_is_withheld(item.answer):
        return "Earlier feedback is closed while another quiz is asking you a case."
    return ""


def item_case(item: Item) -> Case:
    """The item's own case: while it is being asked, and afterwards as part of its feedback."""
    # An exam's page may still be playing the clip that has just been answered.
    being_asked = item.quiz.is_exam or not (hasattr(item, "answer") or item.reserved)
    if not (item.quiz.is_open and being_asked):
        require_feedback(item)
    return item.case


def example_case(item: Item, number: int) -> Case:
    require_feedback(item)
    ids = [case_id for case_id, _ in item.answer.examples[number : number + 1]]
    if case := Case.objects.for_practice().filter(pk__in=ids).first():
        return case
    raise Http404


def require_feedback(item: Item) -> None:
    if reason := why_closed(item):
        raise PermissionDenied(reason)

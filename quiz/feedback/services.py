"""What a trainee may see of an item and of the cases shown with its answer."""

from dataclasses import dataclass
from typing import NamedTuple

from cases.models import Case
from quiz.models import Answer, Dispute, Item
from quiz.visibility import (
    require_feedback,
)
from ratings.models import Expertise
from ratings.votes import physician_votes

_PANELS = {Expertise.EXPERT.value: "Experts", Expertise.NON_EXPERT.value: "Non-experts"}

MAX_COMMENT_LENGTH = 2000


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


def dispute_case(item: Item, comment: str) -> Dispute:
    """Flagging it again before the instructor has replied rewrites the comment."""
    require_feedback(item)
    dispute, _ = Dispute.objects.update_or_create(
        case=item.case, trainee=item.quiz.trainee, resolved_at=None, defaults={"comment": comment}
    )
    return dispute


def latest_dispute(item: Item) -> Dispute | None:
    return item.case.disputes.filter(trainee=item.quiz.trainee_id).order_by("pk").last()

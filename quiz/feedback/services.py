"""The feedback on a practice answer, for pages and API alike, and disputes of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.urls import reverse

from cases.models import Case, Correction, Label
from quiz.banks import current_bank
from quiz.level_names import Level, level_at
from quiz.models import Answer, Dispute, Item
from quiz.visibility import require_feedback, trainee_cases
from ratings.models import Expertise
from ratings.votes import physician_votes

MAX_COMMENT_LENGTH = 2000
_PANELS = {Expertise.EXPERT.value: "Experts", Expertise.NON_EXPERT.value: "Non-experts"}


@dataclass(frozen=True)
class Example:
    number: int  # its place in Answer.examples
    case: Case
    distance: float
    media_url: str


class PanelVotes(NamedTuple):
    name: str
    readers: int
    agreeing: int  # with the reference diagnosis


class Feedback:
    """The feedback on one answer. Each part is loaded when it is first used."""

    def __init__(self, answer: Answer) -> None:
        self.answer, self.item, self.case = answer, answer.item, answer.item.case

    @property
    def corrected_from(self) -> Label | None:
        return self.item.label if self.item.label_id != self.case.label_id else None

    @cached_property
    def correction(self) -> Correction | None:
        return self.case.corrections.filter(created_at__gt=self.item.drawn_at).first()

    @cached_property
    def _examples(self) -> list[Example]:
        """The examples chosen with the answer, less any that have left practice since."""
        ids = [case_id for case_id, _ in self.answer.examples]
        cases = (
            trainee_cases()
            .select_related("label")
            .prefetch_related("media")
            .defer("features")
            .in_bulk(ids)
        )
        return [
            Example(at, cases[pk], distance, reverse("api_example_media", args=[self.item.pk, at]))
            for at, (pk, distance) in enumerate(self.answer.examples)
            if pk in cases
        ]

    @property
    def similar(self) -> list[Example]:
        return [each for each in self._examples if each.number < len(self.answer.similar)]

    @property
    def other_class(self) -> Example | None:
        return next(iter(self._examples[len(self.similar) :]), None)

    @property
    def examples(self) -> list[Example]:
        return [self.other_class, *self.similar] if self.other_class else self.similar

    @cached_property
    def votes(self) -> list[PanelVotes]:
        return [
            PanelVotes(
                _PANELS.get(votes.expertise, "Readers"),
                votes.readers,
                votes.positive if self.case.label.positive else votes.negative,
            )
            for votes in physician_votes([self.case])
        ]

    @cached_property
    def level(self) -> Level | None:
        return level_at(self.item.difficulty, current_bank(self.case.collection_id))

    @cached_property
    def dispute(self) -> Dispute | None:
        return self.case.disputes.filter(trainee=self.item.quiz.trainee_id).order_by("pk").last()


def dispute_case(item: Item, comment: str) -> None:
    """Open a dispute, or rewrite the comment of one that has had no reply."""
    require_feedback(item)
    Dispute.objects.update_or_create(
        case=item.case, trainee=item.quiz.trainee, resolved_at=None, defaults={"comment": comment}
    )

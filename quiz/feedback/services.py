"""The feedback on a practice answer, for pages and API alike, and disputes of it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.functional import cached_property

from cases.models import Case, Correction, Kind, Label, Media, Shown
from common.prepared import prepared
from quiz.banks import current_bank
from quiz.case_files import describe_answered, files_json
from quiz.learning.scale import Level
from quiz.level_names import level_at
from quiz.models import Answer, Dispute, Item
from quiz.taking.choices import classes_of
from quiz.visibility import case_files, require_feedback, trainee_cases
from ratings.models import Expertise
from ratings.votes import votes_on

MAX_COMMENT_LENGTH = 2000
_PANELS = {Expertise.EXPERT.value: "Experts", Expertise.NON_EXPERT.value: "Non-experts"}


@dataclass(frozen=True)
class Example:
    number: int  # its place in Answer.examples
    case: Case
    distance: float
    media_url: str
    role: Literal["same", "other", "similar"] = "similar"


class Tile(NamedTuple):
    example: Example
    clip: str  # for the viewer


class PanelVotes(NamedTuple):
    name: str
    readers: int
    agreeing: int  # with the reference diagnosis
    others: list[tuple[Label, int]]  # commonest first. Empty with two classes, where it is plain


class Feedback:
    """The feedback on one answer. Each part is loaded when it is first used."""

    def __init__(self, answer: Answer) -> None:
        self.answer, self.item, self.case = answer, answer.item, answer.item.case

    @cached_property
    def files(self) -> list[Media]:
        return case_files(self.case)

    @property
    def media(self) -> list[dict[str, Any]]:
        return describe_answered(self.files, reverse("api_item_media", args=[self.item.pk]))

    @property
    def clip(self) -> str:
        return files_json(self.files, reverse("api_item_media", args=[self.item.pk]))

    @property
    def new_files(self) -> list[int]:
        """The numbers of the files that the question did not show."""
        return [n for n, media in enumerate(self.files, 1) if media.shown == Shown.FEEDBACK]

    @property
    def key_time(self) -> float | None:
        return self.files[0].key_time if self.files else None

    @property
    def has_key_frame(self) -> bool:
        return any(media.key_time is not None and media.kind == Kind.VIDEO for media in self.files)

    @property
    def corrected_from(self) -> Label | None:
        return self.item.label if self.item.label_id != self.case.label_id else None

    @cached_property
    def correction(self) -> Correction | None:
        return next(
            (c for c in _corrections(self.case.pk) if c.created_at > self.item.drawn_at), None
        )

    @cached_property
    def _examples(self) -> list[Example]:
        """The examples chosen with the answer, less any that have left practice since."""
        cases = {case.pk: case for case in _example_cases([pk for pk, _ in self.answer.examples])}
        return [
            Example(at, cases[pk], distance, reverse("api_example_media", args=[self.item.pk, at]))
            for at, (pk, distance) in enumerate(self.answer.examples)
            if pk in cases
        ]

    @property
    def similar(self) -> list[Example]:
        return [each for each in self._examples if each.number < len(self.answer.similar)]

    @cached_property
    def same_class(self) -> Example | None:
        """The nearest example of the true diagnosis, as it stands after any correction."""
        alike = [each for each in self._examples if each.case.label_id == self.case.label_id]
        return _nearest(alike, "same")

    @cached_property
    def other_class(self) -> Example | None:
        """The nearest example of another diagnosis: after a miss, of the one that was chosen."""
        unlike = [each for each in self._examples if each.case.label_id != self.case.label_id]
        if not self.answer.correct:
            unlike = [each for each in unlike if each.case.label_id == self.answer.choice_id]
        return _nearest(unlike, "other")

    @cached_property
    def examples(self) -> list[Example]:
        """Those on the page, with no case twice: the same class, the other, then similar cases."""
        examples: dict[int, Example] = {}
        for each in filter(None, (self.same_class, self.other_class, *self.similar)):
            examples.setdefault(each.case.pk, each)
        return list(examples.values())

    @cached_property
    def tiles(self) -> list[Tile]:
        examples = {each.case.pk: each for each in self.examples}
        files: dict[int, list[Media]] = {pk: [] for pk in examples}
        for media in _questions(list(examples)):
            media.case = examples[media.case_id].case
            files[media.case_id].append(media)
        return [Tile(each, files_json(files[pk], each.media_url)) for pk, each in examples.items()]

    @cached_property
    def votes(self) -> list[PanelVotes]:
        if not (panels := votes_on(self.case.pk)):
            return []
        labels = {label.pk: label for label in classes_of(self.case.collection_id)}
        found = []
        for panel in panels:
            votes = Counter(panel.by_label)
            agreeing = votes.pop(self.case.label_id, 0)
            others = [(labels[pk], n) for pk, n in votes.most_common() if len(labels) > 2]
            name = _PANELS.get(panel.expertise, "Readers")
            found.append(PanelVotes(name, panel.readers, agreeing, others))
        return found

    @property
    def difficulty(self) -> float | None:
        return None if self.item.quiz.hides_mode else self.item.difficulty

    @cached_property
    def level(self) -> Level | None:
        bank = current_bank(self.case.collection_id, self.item.bank_version)
        return level_at(self.difficulty, self.case.label_id, bank)

    @cached_property
    def dispute(self) -> Dispute | None:
        return next(iter(_disputes(self.case.pk, self.item.quiz.trainee_id)), None)


@prepared
def _example_cases(case_ids: list[int]) -> QuerySet[Case]:
    cases = trainee_cases().filter(pk__in=case_ids)
    return cases.select_related("label", "subtype").defer("features", "overridden")


@prepared
def _questions(case_ids: list[int]) -> QuerySet[Media]:
    return Media.objects.asked().filter(case__in=case_ids)


@prepared
def _corrections(case_id: int) -> QuerySet[Correction]:
    return Correction.objects.filter(case=case_id).order_by("-pk")


@prepared
def _disputes(case_id: int, trainee_id: int) -> QuerySet[Dispute]:
    return Dispute.objects.filter(case=case_id, trainee=trainee_id).order_by("-pk")


def _nearest(examples: list[Example], role: Literal["same", "other"]) -> Example | None:
    if not examples:
        return None
    # A case stored twice keeps the address of its own place, which comes after the similar ones.
    nearest = min(examples, key=lambda each: each.distance)
    return replace([each for each in examples if each.case == nearest.case][-1], role=role)


def dispute_case(item: Item, comment: str) -> None:
    """Open a dispute, or rewrite the comment of one that has had no reply."""
    require_feedback(item)
    Dispute.objects.update_or_create(
        case=item.case, trainee=item.quiz.trainee, resolved_at=None, defaults={"comment": comment}
    )

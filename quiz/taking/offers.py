"""What the start page offers a trainee in each collection."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count

from accounts.models import User
from cases.models import Collection, Subtype
from cases.rebuilds import FOLLOW_UPS
from difficulty.models import CaseDifficulty
from jobs.models import Job
from quiz.banks import current_bank
from quiz.learning.bank import Bank
from quiz.learning.memory import Memory
from quiz.learning.scale import Level
from quiz.level_names import level_of
from quiz.models import Ability, Quiz
from quiz.models.quizzes import PRACTICE_MODES
from quiz.visibility import blinded_among, confined_among, cover_files, trainee_cases

COVERS = 6


@dataclass(frozen=True)
class Offer:
    collection: Collection
    cases: int  # ready for practice
    classes: int  # among those cases
    preparation: Job | None
    has_subtypes: bool
    answers: int
    missed: int
    level: Level | None
    open_quizzes: list[Quiz]
    covers: range  # the numbers of its pictures
    atlas_is_closed: bool
    in_trial: bool

    @property
    def can_start(self) -> bool:
        return self.classes > 1


def offers_to(user: User, collections: Sequence[Collection]) -> list[Offer]:
    ready = CaseDifficulty.objects.filter(
        model__live=True, case__in=trainee_cases().filter(collection__in=collections)
    )
    counted = ready.values_list("model__collection").annotate(
        cases=Count("pk"), classes=Count("case__label", distinct=True)
    )
    sizes = {pk: (cases, classes) for pk, cases, classes in counted}
    jobs = Job.objects.unfinished().filter(
        subject__in=[collection.subject for collection in collections], parent=None
    )
    jobs = jobs.exclude(kind__in=["recalibrate", *FOLLOW_UPS])
    preparations = {job.subject: job for job in jobs.order_by("-pk")}
    subtypes = Subtype.objects.filter(label__collection__in=collections)
    with_subtypes = set(subtypes.values_list("label__collection", flat=True))
    abilities = {
        ability.collection_id: ability
        for ability in Ability.objects.filter(trainee=user, collection__in=collections)
    }
    open_quizzes = defaultdict(list)
    for quiz in user.quizzes.open().filter(mode__in=PRACTICE_MODES).order_by("-pk"):
        open_quizzes[quiz.collection_id].append(quiz)
    files = cover_files().filter(collection__in=collections).order_by()
    pictures = dict(files.values_list("collection").annotate(Count("pk")))
    managed = Collection.objects.managed_by(user).values_list("pk", flat=True)
    closed = blinded_among(user, collections) - set(managed)
    confined = confined_among(user, collections)

    def offer(collection: Collection) -> Offer:
        ability = abilities.get(collection.pk, Ability())
        bank = current_bank(collection.pk, collection.bank_version) if ability.answers else None
        return Offer(
            collection,
            *sizes.get(collection.pk, (0, 0)),
            preparation=preparations.get(collection.subject),
            has_subtypes=collection.pk in with_subtypes,
            answers=ability.answers,
            missed=missed_count(ability, bank) if bank else 0,
            level=level_of(ability, bank) if bank else None,
            open_quizzes=open_quizzes[collection.pk],
            covers=range(min(COVERS, pictures.get(collection.pk, 0))),
            atlas_is_closed=collection.pk in closed,
            in_trial=collection.pk in confined,
        )

    return [offer(collection) for collection in collections]


def missed_count(ability: Ability, bank: Bank) -> int:
    return len(bank.positions(Memory.unpack(ability.memory).missed["case"]))

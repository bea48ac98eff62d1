"""A trial's results: who took part, how the arms began and trained, and how they compare."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import F
from django.utils import timezone

from cases.models import Correction
from courses.models import Arm, Occasion, Sitting, Stratification, Trial
from courses.statistics.arms import Comparison, Difference, Scores, compare_arms
from courses.statistics.learning_curves import Attempt, Point, learning_curves
from courses.trials.guards import arms_are_concealed
from courses.trials.report.subjects import Absence, Subject, other_practice, subjects
from courses.trials.statuses import standings
from quiz.banks import difficulties

Counts = list[tuple[str, int]]
_MANY_MISSING = 0.1
_STAGES = ("Did all the cases", "Did some cases", "Did no cases", Absence.ERASED.label)


class Summary(NamedTuple):
    mean: float
    sd: float | None
    lower_quartile: float
    median: float
    upper_quartile: float


def _summary(values: Iterable[float | None]) -> Summary | None:
    known = [each for each in values if each is not None]
    if not known:
        return None
    sd = float(np.std(known, ddof=1)) if len(known) > 1 else None
    return Summary(float(np.mean(known)), sd, *np.percentile(known, [25, 50, 75]).tolist())


@dataclass(frozen=True)
class ArmResult:
    """An arm's start and its training."""

    arm: Arm
    people: list[Subject]

    @property
    def before(self) -> Summary | None:
        return _summary(each.score(Occasion.BEFORE) for each in self.people)

    @property
    def met_exam_patients(self) -> int:
        papers = (each.papers.get(Occasion.BEFORE) for each in self.people)
        return sum(bool(each and each.paper.patients_seen) for each in papers)

    @property
    def training(self) -> Counts:
        everything, some, nothing, erased = _STAGES

        def stage(person: Subject) -> str:
            if person.participant.trainee_id is None:
                return erased
            return everything if person.finished_training else some if person.answered else nothing

        stages = Counter(map(stage, self.people))
        return [(name, stages[name]) for name in _STAGES if stages[name]]

    @property
    def trained(self) -> list[Subject]:
        return [each for each in self.people if each.practice]

    @property
    def cases(self) -> Summary | None:
        return _summary(each.answered for each in self.trained)

    @property
    def minutes(self) -> Summary | None:
        return _summary(each.seconds / 60 for each in self.trained)

    @property
    def seconds_a_case(self) -> Summary | None:
        return _summary(each.seconds / len(each.practice) for each in self.trained)


class ArmOutcome(NamedTuple):
    arm: Arm
    allocated: int
    scored: int
    analysed: int
    absences: Counts
    before: Summary | None  # of those with a score
    score: Summary | None
    adjusted_mean: float | None

    @property
    def missing(self) -> int:
        return self.allocated - self.scored


class Outcome(NamedTuple):
    """The arms at one sitting. While it is open, they are not compared."""

    sitting: Sitting
    comparison: Comparison | None
    arms: list[ArmOutcome]
    other_practice: int  # people with a score who had practised outside their arm by then

    @property
    def differences(self) -> list[tuple[Arm, Arm, Difference]]:
        found = self.comparison.differences if self.comparison else []
        return [(self.arms[each.arm].arm, self.arms[each.other].arm, each) for each in found]

    @property
    def findings(self) -> list[tuple[Arm, Arm]]:
        """The pairs whose interval excludes zero, the higher arm first."""
        return [
            (arm, other) if each.value > 0 else (other, arm)
            for arm, other, each in self.differences
            if each.excludes_zero
        ]

    @property
    def has_intervals(self) -> bool:
        return any(each.interval for *_, each in self.differences)

    @property
    def missing(self) -> int:
        return sum(each.missing for each in self.arms)

    @property
    def many_missing(self) -> bool:
        return any(each.missing > _MANY_MISSING * each.allocated for each in self.arms)


class ExamCases(NamedTuple):
    """What the arms are measured on, and how that has changed since the trial began."""

    cases: int
    patients: int
    corrected: int  # since the first allocation
    removed: int  # asked of participants, and since retired or erased


@dataclass(frozen=True)
class TrialReport:
    trial: Trial
    exam: ExamCases
    concealed: bool  # if so, no figure by arm may be shown
    not_allocated: Counts
    arms: list[ArmResult]
    strata: list[tuple[str, list[int]]]  # people in each arm
    outcomes: dict[Occasion, Outcome]
    curves: dict[Arm, list[Point]] | None  # None while they would show which arm is ahead

    @property
    def allocated(self) -> int:
        return sum(len(each.people) for each in self.arms)

    @property
    def unallocated(self) -> int:
        return sum(count for _, count in self.not_allocated)

    @property
    def invited(self) -> int:
        return self.allocated + self.unallocated

    @property
    def flow(self) -> list[tuple[ArmResult, list[tuple[Sitting, ArmOutcome]]]]:
        return [
            (arm, [(each.sitting, each.arms[at]) for each in self.outcomes.values()])
            for at, arm in enumerate(self.arms)
        ]

    @property
    def cases(self) -> int:
        return self.arms[0].arm.assignment.cases


def trial_report(trial: Trial) -> TrialReport:
    everyone = subjects(trial)
    arms = [
        ArmResult(arm, [each for each in everyone if each.arm == arm])
        for arm in trial.arms.select_related("assignment")
    ]
    sittings = trial.exam.sittings.filter(occasion__gt=Occasion.BEFORE) if everyone else []
    outcomes = {Occasion(each.occasion): _outcome(trial, each, arms) for each in sittings}
    after = outcomes.get(Occasion.AFTER)
    over = not after.sitting.is_open if after else trial.ended_at is not None
    unallocated = standings(trial, trial.participants.filter(arm=None).order_by("pk"))
    others = Counter(each.status.label for each in unallocated)
    return TrialReport(
        trial,
        exam=_exam_cases(trial, everyone),
        concealed=arms_are_concealed(trial),
        not_allocated=others.most_common(),
        arms=arms,
        strata=_strata(trial, arms),
        outcomes=outcomes,
        curves=_curves(trial, arms) if over else None,
    )


def _exam_cases(trial: Trial, everyone: Sequence[Subject]) -> ExamCases:
    cases = trial.exam.cases.active()
    patients = list(cases.values_list("patient", flat=True))
    corrections = Correction.objects.filter(
        case__in=cases, created_at__gt=trial.locked_at or timezone.now()
    ).exclude(old_label=F("new_label"))
    papers = [paper for person in everyone for paper in person.papers.values()]
    return ExamCases(
        len(patients),
        len(set(patients)),
        corrected=len(set(corrections.values_list("case", flat=True))),
        removed=max((each.paper.quiz.answered - len(each.calls) for each in papers), default=0),
    )


def _strata(trial: Trial, arms: Sequence[ArmResult]) -> list[tuple[str, list[int]]]:
    if trial.stratify_by == Stratification.NONE:
        return []
    counts = [Counter(each.participant.stratum for each in arm.people) for arm in arms]
    return [(name, [each[name] for each in counts]) for name in sorted(set().union(*counts))]


def _outcome(trial: Trial, sitting: Sitting, arms: Sequence[ArmResult]) -> Outcome:
    occasion = Occasion(sitting.occasion)
    scored = [[each for each in arm.people if not each.absence(occasion)] for arm in arms]
    comparison = None
    if not sitting.is_open:
        comparison = compare_arms(
            [
                Scores(at, each.participant.stratum, before, each.score(occasion))
                for at, people in enumerate(scored)
                for each in people
                if (before := each.score(Occasion.BEFORE)) is not None
            ]
        )
    rows = []
    for at, (arm, people) in enumerate(zip(arms, scored, strict=True)):
        absences = Counter(each.absence(occasion) for each in arm.people)
        rows.append(
            ArmOutcome(
                arm.arm,
                allocated=len(arm.people),
                scored=len(people),
                analysed=comparison.analysed.get(at, 0) if comparison else 0,
                absences=[(why.label, absences[why]) for why in Absence if absences[why]],
                before=_summary(each.score(Occasion.BEFORE) for each in people),
                score=_summary(each.score(occasion) for each in people),
                adjusted_mean=comparison.adjusted_means.get(at) if comparison else None,
            )
        )
    strayed_at = other_practice(trial)
    papers = [each.papers[occasion].paper for people in scored for each in people]
    strayed = sum(
        strayed_at[each.trainee_id] < each.quiz.started_at
        for each in papers
        if each.trainee_id in strayed_at
    )
    return Outcome(sitting, comparison, rows, strayed)


def _curves(trial: Trial, arms: Sequence[ArmResult]) -> dict[Arm, list[Point]]:
    attempts = [
        Attempt(person.participant.pk, at, each.number, each.logit, each.correct, each.weight)
        for at, arm in enumerate(arms)
        for person in arm.people
        for each in person.practice
        if not each.retired
    ]
    # Not today's practice cases, which change when an exam takes or returns patients.
    frozen = difficulties(trial.collection.pk, trial.frozen_bank_id)
    common = frozen.filter(case__retired=False).exclude(case__exams=trial.exam_id)
    logits = np.array(common.values_list("logit", flat=True))
    curves = learning_curves(attempts, arms[0].arm.assignment.cases, logits)
    return {arm.arm: curves.get(at, []) for at, arm in enumerate(arms)}

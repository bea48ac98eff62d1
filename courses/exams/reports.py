"""An exam's results, graded by the present diagnoses and leaving out retired cases."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from accounts.models import User
from common.confusion import Confusion
from common.proportions import DiagnosticFigures
from courses.models import Exam, Occasion, Paper, Sitting
from courses.statistics import cusum
from courses.statistics.gain import Gain, course_gain, trainee_gain
from courses.statistics.thresholds import Verdict, verdict
from quiz.figures import Classes
from quiz.models import Answer
from quiz.models.answers import Call

Pair = tuple[Occasion, Occasion]


@dataclass(frozen=True)
class PaperResult:
    """One paper's results. Only a finished one has figures: a trainee might stop at a hard case."""

    paper: Paper
    calls: dict[int, Call]  # by case id, in the order answered
    figures: DiagnosticFigures | None
    verdicts: dict[str, Verdict]
    confusion: Confusion | None


@dataclass
class TraineeReport:
    trainee: User
    marks: dict[Occasion, PaperResult] = field(default_factory=dict)
    gains: dict[Pair, Gain] = field(default_factory=dict)

    @property
    def outcomes(self) -> list[bool]:
        """Every answer in order, across the sittings."""
        return [call.correct for marks in self.marks.values() for call in marks.calls.values()]

    def finished(self, *occasions: Occasion) -> bool:
        return all(each in self.marks and self.marks[each].figures for each in occasions)


class CourseGain(NamedTuple):
    gain: Gain
    trainees: int
    cases: int


@dataclass(frozen=True)
class ExamReport:
    exam: Exam
    cases: int
    patients: int
    sittings: dict[Occasion, Sitting]
    trainees: list[TraineeReport]
    gains: dict[Pair, CourseGain]
    cusum: cusum.Cusum
    classes: Classes

    def confusion(self, occasion: Occasion) -> Confusion:
        """Pool the finished papers of one sitting."""
        papers = [each.marks[occasion] for each in self.trainees if each.finished(occasion)]
        return self.classes.confusion(call for paper in papers for call in paper.calls.values())


def exam_report(exam: Exam, only: User | None = None) -> ExamReport:
    """Build the report for all of the exam's trainees, or for one."""
    reports = {each.pk: TraineeReport(each) for each in ([only] if only else exam.trainees)}
    papers = Paper.objects.filter(sitting__exam=exam, trainee__in=list(reports))
    patient_of = dict(exam.cases.active().values_list("pk", "patient"))
    calls: dict[int, dict[int, Call]] = defaultdict(dict)
    answers = Answer.objects.filter(item__quiz__paper__in=papers, item__case__retired=False)
    for quiz, case, call in answers.calls():
        calls[quiz][case] = call
    classes = Classes(exam.collection)
    for paper in papers.select_related("sitting", "quiz").order_by("sitting__occasion"):
        marks = _marks(paper, calls[paper.quiz_id], exam.thresholds, classes)
        reports[paper.trainee_id].marks[Occasion(paper.sitting.occasion)] = marks

    sittings = {Occasion(sitting.occasion): sitting for sitting in exam.sittings.all()}
    gains = {}
    for pair in combinations(sittings, 2):
        both = [report for report in reports.values() if report.finished(*pair)]
        for report in both:
            before, after = _paired([report], pair)
            if before[0]:
                report.gains[pair] = trainee_gain(before[0], after[0])
        before, after = _paired(both, pair)
        if both and before[0]:
            gains[pair] = CourseGain(course_gain(before, after), len(both), len(before[0]))
    test = cusum.design(
        exam.acceptable_error / 100,
        exam.unacceptable_error / 100,
        horizon=len(Occasion) * max(len(patient_of), 1),
    )
    patients = len(set(patient_of.values()))
    return ExamReport(
        exam, len(patient_of), patients, sittings, [*reports.values()], gains, test, classes
    )


def _marks(
    paper: Paper, calls: dict[int, Call], thresholds: dict[str, int], classes: Classes
) -> PaperResult:
    if paper.quiz.finished_at is None:
        return PaperResult(paper, calls, None, {}, None)
    figures = classes.figures(calls.values())
    verdicts = {name: verdict(getattr(figures, name), least) for name, least in thresholds.items()}
    return PaperResult(paper, calls, figures, verdicts, classes.confusion(calls.values()))


def _paired(reports: list[TraineeReport], pair: Pair) -> list[list[list[bool]]]:
    """Return (trainees, cases) outcomes for each occasion, on the cases that all answered twice."""
    papers = [[report.marks[occasion].calls for report in reports] for occasion in pair]
    answered = [set(calls) for side in papers for calls in side]
    shared = sorted(set.intersection(*answered)) if answered else []
    return [[[calls[case].correct for case in shared] for calls in side] for side in papers]

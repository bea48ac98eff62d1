"""Printable reports of an exam, for the course and for one trainee."""

import math
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from accounts.access import current_user
from accounts.models import User
from courses.access import taught_exam
from courses.exams.reports import ExamReport, PaperResult, exam_report
from courses.models import Exam, Occasion
from courses.statistics.thresholds import FIGURE_NAMES, Verdict


def course_report(request: HttpRequest, exam_id: int) -> HttpResponse:
    from courses.statistics.charts import sittings_chart

    report = exam_report(taught_exam(current_user(request), exam_id))
    marks = [[each.marks.get(occasion) for occasion in report.sittings] for each in report.trainees]
    accuracies = [[_accuracy(paper) for paper in row] for row in marks]
    any_finished = any(not math.isnan(value) for row in accuracies for value in row)
    names = [occasion.label for occasion in report.sittings]
    enrolled = set(report.exam.course.trainees)
    context = _context(report) | {
        "chart": sittings_chart(names, accuracies) if any_finished else "",
        "rows": [
            {
                "trainee": each.trainee,
                "left": each.trainee not in enrolled,
                "marks": row,
                "sat": bool(each.marks),
                "gains": [each.gains.get(pair) for pair in report.gains],
                "signal": report.cusum.signal(each.outcomes),
            }
            for each, row in zip(report.trainees, marks, strict=True)
        ],
        "thresholds": [
            (label, least, [_verdicts(report, name, occasion) for occasion in report.sittings])
            for name, label in FIGURE_NAMES.items()
            if (least := report.exam.thresholds.get(name)) and report.classes.has_figure(name)
        ],
    }
    return render(request, "courses/exams/course_report.html", context)


def _accuracy(marks: PaperResult | None) -> float:
    accuracy = marks.figures.accuracy.value if marks and marks.figures else None
    return math.nan if accuracy is None else accuracy


def _verdicts(report: ExamReport, figure: str, occasion: Occasion) -> dict[str, int]:
    verdicts = [
        each.marks[occasion].verdicts[figure] for each in report.trainees if each.finished(occasion)
    ]
    shown = verdicts.count(Verdict.SHOWN)
    return {"reached": shown + verdicts.count(Verdict.REACHED), "shown": shown, "of": len(verdicts)}


def trainee_report(request: HttpRequest, exam_id: int, trainee_id: int) -> HttpResponse:
    exam = taught_exam(current_user(request), exam_id)
    trainee = get_object_or_404(exam.trainees, pk=trainee_id)
    return render(request, "courses/exams/trainee_report.html", trainee_context(exam, trainee))


def trainee_context(exam: Exam, trainee: User) -> dict[str, Any]:
    from courses.statistics.charts import cusum_chart

    report = exam_report(exam, only=trainee)
    [own] = report.trainees
    marks = [own.marks.get(occasion) for occasion in report.sittings]
    lengths = {
        occasion.label: len(each.calls) for occasion, each in own.marks.items() if each.calls
    }

    def cell(paper: PaperResult | None, name: str) -> tuple[object, Verdict | None]:
        if paper and paper.figures:
            return getattr(paper.figures, name), paper.verdicts.get(name)
        return None, None

    return _context(report) | {
        "trainee": trainee,
        "own": own,
        "columns": list(zip(report.sittings.values(), marks, strict=True)),
        "rows": [
            (label, exam.thresholds.get(name), [cell(paper, name) for paper in marks])
            for name, label in FIGURE_NAMES.items()
            if report.classes.has_figure(name)
        ],
        "signal": report.cusum.signal(own.outcomes),
        "chart": cusum_chart(report.cusum, own.outcomes, lengths) if lengths else "",
    }


def _context(report: ExamReport) -> dict[str, Any]:
    exam = report.exam
    return {
        "report": report,
        "made_at": timezone.now(),
        "exam": exam,
        "collection": exam.collection,
        "classes": report.classes,
        "confusions": [
            (occasion.label, confusion)
            for occasion in report.sittings
            if (confusion := report.confusion(occasion)).worth_showing
        ],
    }

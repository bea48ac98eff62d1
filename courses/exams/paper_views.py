"""A trainee's pages for sitting an exam and reviewing its released answers."""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.access import current_user
from accounts.models import User
from cases.models import Collection
from common.web.files import send_file
from courses.access import enrolled_exam, own_papers
from courses.exams import sittings
from courses.exams.release import early_score, is_released, reviewable_answers
from courses.exams.report_views import trainee_context
from courses.models import Paper
from quiz.abilities import mark_seen
from quiz.case_files import files_json, requested_file
from quiz.models import Answer
from quiz.visibility import case_files


@require_POST
def sit(request: HttpRequest, exam_id: int) -> HttpResponse:
    user = current_user(request)
    return redirect(sittings.sit(enrolled_exam(user, exam_id), user))


def result(request: HttpRequest, quiz_id: int) -> HttpResponse:
    user = current_user(request)
    paper = get_object_or_404(own_papers(user), quiz__pk=quiz_id)
    exam = paper.sitting.exam
    if paper.quiz.is_open:
        return redirect(paper.quiz)
    context: dict[str, Any] = {"paper": paper, "exam": exam, "collection": exam.collection}
    if not is_released(exam, user):
        context["score"] = early_score(paper)
        is_latest = not exam.closed_at and paper.sitting == exam.sittings.last()
        context["can_reopen"] = is_latest and exam.course.trainees.contains(user)
        return render(request, "courses/exams/waiting.html", context)
    context |= trainee_context(exam, user)
    if _reviewable_papers(user).contains(paper):
        context["answers"] = answers = reviewable_answers(paper)
        mark_seen(user, exam.collection, [answer.item.case_id for answer in answers])
    return render(request, "courses/exams/result.html", context)


def review(request: HttpRequest, item_id: UUID) -> HttpResponse:
    paper, answer = _released_answer(request, item_id)
    mark_seen(paper.trainee, paper.sitting.exam.collection, [answer.item.case_id])
    answers, position = reviewable_answers(paper), answer.item.position
    context = {
        "paper": paper,
        "collection": paper.sitting.exam.collection,
        "answer": answer,
        "case": answer.item.case,
        "clip": files_json(
            case_files(answer.item.case), reverse("courses:exam_media", args=[item_id])
        ),
        "previous": answers.filter(item__position__lt=position).last(),
        "next": answers.filter(item__position__gt=position).first(),
    }
    return render(request, "courses/exams/review.html", context)


def review_media(request: HttpRequest, item_id: UUID) -> HttpResponseBase:
    _, answer = _released_answer(request, item_id)
    return send_file(request, requested_file(request, case_files(answer.item.case)).playable_path)


def _reviewable_papers(user: User) -> QuerySet[Paper]:
    """Return the papers whose cases the user may still see: a collection can close to them."""
    return own_papers(user).filter(quiz__collection__in=Collection.objects.open_to(user))


def _released_answer(request: HttpRequest, item_id: UUID) -> tuple[Paper, Answer]:
    user = current_user(request)
    paper = get_object_or_404(_reviewable_papers(user), quiz__items=item_id)
    if not is_released(paper.sitting.exam, user):
        raise PermissionDenied("This exam's answers are not out yet.")
    return paper, get_object_or_404(reviewable_answers(paper), item=item_id)

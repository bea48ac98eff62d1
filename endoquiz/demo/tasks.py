"""The demo's jobs, in order. The first rebuild comes between `demo_exam` and `demo_course`."""

from cases.models import Collection
from courses.models import Assignment, Course, Exam
from endoquiz.demo import building, lesson, teaching
from jobs.attempt import Attempt
from jobs.registry import Step, handler


@handler("demo")
def demo(job: Attempt, collection_id: int, course_id: int | None = None) -> list[Step] | None:
    if job.stage == 0:
        return building.clip_steps()
    # Release 1 queued no course. Its demo may be in use, so it gets no class.
    building.import_clips(job, Collection.objects.get(pk=collection_id), course_id)
    return None


@handler("demo_clip")
def demo_clip(job: Attempt, number: int) -> None:
    building.draw_clip(number)


@handler("demo_ratings")
def demo_ratings(job: Attempt, collection_id: int) -> None:
    building.import_simulated_ratings(Collection.objects.get(pk=collection_id))


@handler("demo_exam")
def demo_exam(job: Attempt, collection_id: int, course_id: int) -> None:
    collection = Collection.objects.filter(pk=collection_id).first()
    if collection and (course := Course.objects.filter(pk=course_id).first()):
        teaching.set_exam(job, collection, course)


@handler("demo_course")
def demo_course(job: Attempt, exam_id: int) -> None:
    if exam := Exam.objects.filter(pk=exam_id).first():
        teaching.set_course(job, exam)


@handler("demo_marks")
def demo_marks(job: Attempt, collection_id: int) -> list[Step] | None:
    collection = Collection.objects.filter(pk=collection_id).first()
    return lesson.marking_steps(collection) if collection and job.stage == 0 else None


@handler("demo_clip_marks")
def demo_clip_marks(job: Attempt, media_id: int, number: int) -> None:
    lesson.mark_clip(job, media_id, number)


@handler("demo_class")
def demo_class(job: Attempt, exam_id: int, assignment_id: int, user_ids: list[int]) -> None:
    exam = Exam.objects.filter(pk=exam_id).first()
    assignment = Assignment.objects.filter(pk=assignment_id).first()
    if exam and assignment:
        teaching.simulate_class(job, exam, assignment, user_ids)
    if remaining := exam or assignment:
        teaching.enrol_demo_trainee(remaining.course)

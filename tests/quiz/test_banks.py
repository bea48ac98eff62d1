import pytest

from cases.editing.services import edit_case
from common.errors import Conflict
from courses.exams.services import delete_exam
from difficulty.fitting import recalibrate
from difficulty.prediction.evidence import FirstAnswer
from endoquiz.erasure.services import erase_patient
from quiz.banks import clear_bank_cache, current_bank
from quiz.taking import next_item as drawing
from quiz.taking.starting import start_quiz
from tests.support.courses import make_course, make_exam
from tests.support.factories import rebuild
from tests.support.practice import ready_collection

pytestmark = pytest.mark.django_db


def test_every_change_reaches_the_cached_bank(instructor):
    collection = ready_collection(24)
    first, second, *_, last = collection.cases.order_by("name")
    course = make_course(instructor)

    def contents():
        return [column.tolist() for column in vars(current_bank(collection.pk)).values()]

    def swap_diagnoses():  # which changes no count and no sum
        for case, diagnosis in (first, "neoplastic"), (second, "benign"):
            edit_case(case, instructor, "Mixed up", diagnosis=diagnosis)

    for change in (
        swap_diagnoses,
        lambda: rebuild(collection),
        lambda: recalibrate(collection, [FirstAnswer(n, first.pk, False) for n in range(5)]),
        lambda: edit_case(first, instructor, retired=True),
        lambda: make_exam(course, collection, patients=2),
        lambda: delete_exam(course.exams.get()),
        lambda: erase_patient(last.patient),
    ):
        before = contents()
        change()
        cached = contents()
        clear_bank_cache()
        assert before != cached == contents()


def test_drawing_gives_up_on_a_bank_that_stays_out_of_date(trainee, monkeypatch):
    collection = ready_collection(12)
    quiz, stale = start_quiz(trainee, collection), current_bank(collection.pk)
    collection.cases.update(retired=True)
    monkeypatch.setattr(drawing, "bank_of", lambda *_: stale)
    with pytest.raises(Conflict, match="Try again"):
        drawing.next_item(trainee, quiz.pk)


def test_a_quizs_seed_settles_its_draws(trainee):
    quiz = start_quiz(trainee, ready_collection(40))

    def drawn(seed):
        quiz.items.all().delete()
        quiz.seed = seed
        quiz.save()
        return drawing.next_item(trainee, quiz.pk).case_id

    cases = [drawn(seed) for seed in range(8)]
    assert cases == [drawn(seed) for seed in range(8)]
    assert len(set(cases)) > 1

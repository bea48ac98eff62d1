import numpy as np
import pytest

from accounts.models import Role
from cases.models import Collection
from courses.models import Assignment, Course, Exam
from difficulty.lists import live_model
from endoquiz.demo import building, clips, cohort, lesson, trainees
from endoquiz.demo.readers import simulate_ratings
from jobs.models import Job
from jobs.queue import retry
from jobs.running import run_next
from ratings.models import Rating
from tests.support.factories import run_jobs


@pytest.fixture
def cases():
    return cohort.draw_cohort(np.random.default_rng(0), cohort.PATIENTS)


def test_classes_are_balanced_and_every_patient_has_both(cases):
    assert sum(case.lesion.label == cohort.POSITIVE for case in cases) == len(cases) / 2
    assert len({(case.patient, case.lesion.label) for case in cases}) == 2 * cohort.PATIENTS
    assert {case.lesion for case in cases} == set(cohort.LESIONS)


def test_readers_err_on_ambiguous_tissue_and_experts_less(cases):
    by_name = {case.name: case for case in cases}
    _, *rows = simulate_ratings(cases, np.random.default_rng(0))
    wrong = np.array([diagnosis != by_name[name].lesion.label for name, *_, diagnosis in rows])
    ambiguous = np.array([abs(by_name[row[0]].tissue.disorder - 0.5) < 0.1 for row in rows])
    expert = np.array([row[2] == "expert" for row in rows])
    assert wrong[ambiguous].mean() > 3 * wrong[~ambiguous].mean() > 0
    assert wrong[expert].mean() < wrong[~expert].mean()


def test_a_clip_is_a_moving_disc_that_loops_without_a_jump(cases):
    frames = np.array(list(clips.sweep(cases[0].tissue, np.random.default_rng(0))), float)
    assert not frames[:, -40:, -40:].any()
    changes = np.abs(frames - np.roll(frames, 1, axis=0)).mean(axis=(1, 2))
    assert changes.min() > 2
    assert changes[0] < 1.2 * changes[1:].max()


@pytest.mark.django_db
def test_the_demo_builds_once_however_often_it_is_started(monkeypatch, settings):
    monkeypatch.setattr(cohort, "PATIENTS", 2)
    monkeypatch.setattr(trainees, "CLASS", ())
    monkeypatch.setattr(lesson, "marking_steps", lambda collection: [])
    collection = building.start_demo()
    run_next(), run_next()
    assert building.start_demo() == collection
    run_jobs()
    assert Job.objects.filter(kind="rebuild").count() == 1
    retry(Job.objects.get(kind="demo"))
    run_jobs()

    assert Collection.objects.get().synthetic
    assert list(Course.objects.get().collections) == [collection]
    assert collection.cases.servable().filter(subtype__isnull=False).count() == 6
    assert Rating.objects.count() == 6 * 12
    assert live_model(collection)
    assert Exam.objects.get().closed_at
    assert Assignment.objects.count() == 1
    assert not (settings.MEDIA_ROOT / "demo").exists()

    Job.objects.all().delete()  # as happens to old jobs
    Collection.objects.update(name="Renamed")
    assert building.start_demo() == collection


@pytest.mark.django_db
def test_a_synthetic_collection_from_a_package_is_not_taken_for_the_demo():
    Collection.objects.create(name=building.NAME, synthetic=True)
    demo = building.start_demo()
    assert demo.name == "Demo colon 2"
    assert building.start_demo() == demo


@pytest.mark.django_db
def test_there_is_an_account_for_each_role_and_no_password():
    users = building.demo_accounts()
    assert [user.role for user in users] == Role.values
    assert not any(user.has_usable_password() for user in users)
    assert building.demo_accounts() == users

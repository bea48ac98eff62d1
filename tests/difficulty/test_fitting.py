from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from difficulty import fitting
from difficulty.lists import case_rows, evaluation, live_model
from difficulty.models import CaseDifficulty, DifficultyModel
from difficulty.prediction.evidence import FirstAnswer
from jobs.models import Job
from ratings.importing.storing import import_ratings
from ratings.votes import Votes, physician_votes
from tests.difficulty.studies import READERS, rate, rows_of, study_collection
from tests.support.factories import make_collection, rebuild, run_jobs

pytestmark = pytest.mark.django_db


def test_without_ratings_difficulty_is_the_classifiers_prediction():
    collection = study_collection(rated=0)
    rows = rows_of(collection).values()
    assert all(row.difficulty == row.predicted for row in rows)
    assert len({row.difficulty for row in rows}) == len(rows)
    assert 0.15 < sum(row.difficulty for row in rows) / len(rows) < 0.3
    assert all(row.interval[0] <= row.difficulty <= row.interval[1] for row in rows)
    assert not live_model(collection).calibrated
    report = evaluation(collection)
    assert report["ratings"] == {"count": 0, "wrong": 0, "readers": 0, "kappa": None}
    assert report["difficulty"]["expert"]["predictor_r"] is None


@pytest.mark.parametrize(("cases", "per_patient"), [(1, 1), (3, 3)])
def test_a_collection_without_neighbours_fits(cases, per_patient):
    collection = rebuild(make_collection(cases, per_patient=per_patient))
    assert [row.difficulty for row in rows_of(collection).values()] == pytest.approx([0.2] * cases)


def test_an_upgrade_predicts_each_analysed_collection_anew():
    collection, _never_analysed = study_collection(rated=0), make_collection(name="Empty")
    index, fresh = live_model(collection).index, rows_of(collection)
    CaseDifficulty.objects.update(predicted=0.5, difficulty=0.5)
    migration = import_module("difficulty.migrations.0007_predict_anew")
    for _ in range(2):
        migration.queue_rebuilds(apps, connection.schema_editor())
    assert [job.subject for job in Job.objects.unfinished()] == [collection.subject]
    run_jobs()
    assert live_model(collection).index == index
    for name, row in rows_of(collection).items():
        assert row.difficulty == pytest.approx(fresh[name].difficulty)


def test_new_ratings_move_a_cases_difficulty_and_not_its_prediction():
    collection = study_collection(rated=20)
    before = rows_of(collection)
    assert before["case-23"].difficulty == before["case-23"].predicted
    other = collection.labels.exclude(pk=before["case-23"].case.label_id).get()
    rate(collection, [f"case-23,{name},{expertise},{other}" for name, expertise in READERS.items()])
    after = rows_of(collection)
    for name in ("case-20", "case-23"):  # one patient
        assert after[name].predicted == before[name].predicted
    assert after["case-00"].predicted != before["case-00"].predicted
    assert after["case-23"].difficulty > before["case-23"].difficulty + 0.2
    assert after["case-23"].logit_sd < before["case-23"].logit_sd
    assert DifficultyModel.objects.count() == 1


def test_results_do_not_depend_on_the_order_of_import():
    forwards, backwards = study_collection(), study_collection(reverse=True)
    assert list(case_rows(forwards)) == list(case_rows(backwards))
    assert evaluation(forwards)["difficulty"] == evaluation(backwards)["difficulty"]


def test_a_new_model_serves_nobody_until_it_is_activated():
    collection = study_collection(rated=0)
    old = live_model(collection)
    new = fitting.fit_model(old.index, fitting.load_inputs(old.index))
    assert live_model(collection) == old
    fitting.activate_model(new)
    fitting.prune_models(collection)
    assert live_model(collection) == new


def test_recalibration_takes_in_trainees_answers_as_a_rebuild_would():
    collection = study_collection(rated=20)
    before = rows_of(collection)
    answers = [
        FirstAnswer(learner, row.case_id, correct=name != "case-23")
        for learner in range(8)
        for name, row in before.items()
    ]
    answers.append(FirstAnswer(0, case=-1, correct=True))  # since retired or erased
    fitting.recalibrate(collection, answers)
    after = rows_of(collection)
    missed = after["case-23"]
    assert (missed.answers, missed.answers_wrong) == (8, 8)
    assert missed.difficulty > before["case-23"].difficulty + 0.3
    assert missed.answers_share > missed.ratings_share == 0
    for name, row in after.items():
        assert (row.predicted, row.panels) == (before[name].predicted, before[name].panels)
    index = live_model(collection).index
    refit = fitting.fit_model(index, fitting.load_inputs(index), answers)
    refitted = refit.cases.get(case=missed.case)
    assert refitted.difficulty == missed.difficulty


def test_a_case_erased_during_recalibration_stays_erased(monkeypatch):
    collection = study_collection(rated=0)
    store = fitting.store

    def erase_then_store(*arguments):
        collection.cases.filter(name="case-00").delete()
        store(*arguments)

    monkeypatch.setattr(fitting, "store", erase_then_store)
    fitting.recalibrate(collection, [])
    assert CaseDifficulty.objects.count() == 23


def test_physicians_votes_join_named_readers_and_counts():
    collection = make_collection(3)
    rate(collection, ["case-000,Ada,expert,benign", "case-000,Ben,expert,neoplastic"])
    import_ratings(collection, b"case,benign,neoplastic\ncase-001,1,4\n", "counts.csv")
    benign, neoplastic, unrated = collection.cases.order_by("name")
    assert physician_votes([unrated]) == []
    assert physician_votes(collection.cases.all()) == [
        Votes(benign.pk, "expert", {benign.label_id: 1, neoplastic.label_id: 1}),
        Votes(neoplastic.pk, "", {benign.label_id: 1, neoplastic.label_id: 4}),
    ]


def test_the_export_lists_cases_that_await_analysis():
    header, *rows = case_rows(make_collection(2))
    assert [dict(zip(header, row, strict=True))["predicted"] for row in rows] == [None, None]

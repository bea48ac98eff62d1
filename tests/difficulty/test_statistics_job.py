"""Between the switch of the levels and their statistics."""

import io
import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from cases.collections.services import rebuild_with
from cases.rebuilds import STATISTICS, latest_rebuild, request_rebuild
from common.errors import Refusal
from difficulty import fitting, statistics
from difficulty.lists import evaluation, live_model
from difficulty.models import DifficultyModel
from endoquiz import tasks
from endoquiz.erasure.services import erase_patient
from jobs.models import Job, State
from jobs.queue import retry
from jobs.running import run_next, sweep
from ratings.importing.storing import import_ratings, rename_reader
from tests.difficulty.studies import rows_of, simulated_answers, study_collection
from tests.support.factories import run_jobs

pytestmark = pytest.mark.django_db

RATINGS = 24 * 5


@pytest.fixture
def collection():
    return study_collection()


@pytest.fixture
def client(client_of, admin):
    return client_of(admin)


def add_rating(collection, number=0):
    text = f"case,reader,expertise,diagnosis\ncase-{number:02},Flo,expert,benign"
    import_ratings(collection, text.encode(), "one.csv")


def run(kind):
    while run_next(Job.objects.filter(kind=kind)):
        pass


def switch(collection, number=0):
    add_rating(collection, number)
    run("rebuild")


def counted(collection):
    report = evaluation(collection)
    return report["ratings"]["count"], report["outdated"]


def dashboard(client, collection):
    return client.get(reverse("difficulty:dashboard", args=[collection.pk]))


def shown_state(client, job):
    return client.get(f"/api/v1/jobs/{job.pk}/").json()["state"]


def before_next(monkeypatch, name, action):
    original = getattr(statistics, name)

    def interrupted(*arguments):
        monkeypatch.setattr(statistics, name, original)
        action()
        return original(*arguments)

    monkeypatch.setattr(statistics, name, interrupted)


def test_the_levels_come_first_and_the_earlier_statistics_say_so(collection, client):
    address = reverse("difficulty:figure_data", args=[collection.pk, "scatter"])
    earlier, points = evaluation(collection), client.get(address).content
    switch(collection)
    assert rows_of(collection)["case-00"].ratings == 6
    assert evaluation(collection) == earlier | {"outdated": True}
    page = dashboard(client, collection)
    assert "describes the earlier levels" in page.text and "Of the earlier levels: " in page.text
    download = client.get(address)
    assert download.content == points and "-outdated.csv" in download["Content-Disposition"]
    poll = reverse("difficulty:dashboard_poll", args=[collection.pk])
    poll += f"?shown={page.context['shown']}"
    assert poll in page.text and poll in client.get(poll).text
    assert shown_state(client, latest_rebuild(collection)) == "waiting"

    run_jobs()
    assert client.get(poll)["HX-Refresh"] == "true"
    assert shown_state(client, latest_rebuild(collection)) == "done"
    assert counted(collection) == (RATINGS + 1, False)
    assert "earlier levels" not in dashboard(client, collection).text
    assert client.get(address).content != points
    assert DifficultyModel.objects.count() == 1


def test_a_run_of_ratings_fits_no_classifier_and_is_evaluated_once(collection, monkeypatch):
    evaluated, fit_panels = [], statistics.fit_panels
    monkeypatch.setattr(statistics, "fit_panels", lambda *a: evaluated.append(1) or fit_panels(*a))
    switch(collection)
    monkeypatch.setattr(fitting.Predictor, "of", None)
    for number in range(1, 10):
        add_rating(collection, number)
        run(STATISTICS)
        run("rebuild")
    assert Job.objects.unfinished().count() == 1 and DifficultyModel.objects.count() == 2
    run_jobs()
    assert (counted(collection), evaluated) == ((RATINGS + 10, False), [1])


@pytest.mark.parametrize("moment", ["load_inputs", "fit_panels", "check_against_answers"])
def test_a_switch_overtakes_running_statistics(collection, client, monkeypatch, moment):
    switch(collection)
    first = latest_rebuild(collection)
    before_next(monkeypatch, moment, lambda: switch(collection, 1))
    assert run_next(Job.objects.filter(kind=STATISTICS))
    assert rows_of(collection)["case-01"].ratings == 6
    assert counted(collection) == (RATINGS, True) and shown_state(client, first) == "waiting"
    Job.objects.update(due_at=timezone.now())
    run_jobs()
    assert counted(collection) == (RATINGS + 2, False) and shown_state(client, first) == "done"


def test_statistics_give_their_thread_to_a_queued_rebuild(collection, monkeypatch):
    switch(collection)
    monkeypatch.setattr(statistics, "LOOK_UP_SECONDS", 0)
    before_next(monkeypatch, "fit_panels", lambda: request_rebuild(collection))
    run(STATISTICS)
    assert counted(collection) == (RATINGS, True)
    run_jobs()
    assert counted(collection) == (RATINGS + 1, False)


def test_steady_changes_do_not_put_the_statistics_off_for_ever(collection, client, monkeypatch):
    switch(collection)
    first, activate = latest_rebuild(collection), tasks.activate_model
    add_rating(collection, 1)
    Job.objects.unfinished().update(created_at=timezone.now() - statistics.OVERDUE_AFTER)
    # The next rating is there before these levels are, so the job could never evaluate them.
    monkeypatch.setattr(tasks, "activate_model", lambda m: activate(m) or add_rating(collection, 2))
    assert run_next(Job.objects.filter(kind="rebuild"))
    assert counted(collection) == (RATINGS + 2, False)
    assert run_next() and shown_state(client, first) == "done"

    monkeypatch.undo()
    run("rebuild")
    assert counted(collection) == (RATINGS + 2, True)  # the levels come first again


def test_what_a_process_keeps_changes_no_level(collection):
    def correct(**fields):
        collection.cases.filter(name="case-00").update(**fields)

    def levels():
        request_rebuild(collection)
        run("rebuild")
        return {name: (row.alpha, row.predicted) for name, row in rows_of(collection).items()}

    case, before = collection.cases.get(name="case-00"), levels()
    for change in (
        lambda: add_rating(collection),
        lambda: correct(label=collection.labels.exclude(pk=case.label_id).get()),
        lambda: correct(patient=collection.patients.exclude(pk=case.patient_id).first()),
        lambda: correct(features=case.features[::-1]),
        lambda: rebuild_with(collection, {"alpha_k": "3"}),
    ):
        change()
        kept = levels()
        fitting._basis.cache_clear()
        assert before != kept == levels()
        before = kept


def test_levels_are_not_evaluated_on_ratings_that_they_lack(collection):
    switch(collection)
    add_rating(collection, 1)
    Job.objects.filter(kind="rebuild", state=State.QUEUED).update(state=State.FAILED)
    run(STATISTICS)
    assert "Rebuild first" in Job.objects.filter(kind=STATISTICS).latest("pk").error
    assert counted(collection) == (RATINGS, True)


def test_a_failure_is_shown_and_can_be_retried(collection, client, monkeypatch):
    before_next(monkeypatch, "fit_panels", lambda: 1 / 0)
    add_rating(collection)
    with pytest.raises(Refusal, match="statistics"):
        call_command("rebuild", collection.name)
    page = dashboard(client, collection).text
    assert "could not be computed" in page and "/poll/" not in page
    assert shown_state(client, latest_rebuild(collection)) == "failed"
    call_command("evaluate", collection.name, stdout=io.StringIO(), stderr=(said := io.StringIO()))
    assert "earlier levels" in said.getvalue()
    retry(Job.objects.get(state=State.FAILED))
    run_jobs()
    assert counted(collection) == (RATINGS + 1, False)


def test_evaluate_finishes_statistics_that_were_killed(collection, monkeypatch):
    def kill():
        raise KeyboardInterrupt

    switch(collection)
    before_next(monkeypatch, "_store_panels", kill)
    with pytest.raises(KeyboardInterrupt):
        run(STATISTICS)
    Job.objects.unfinished().update(leased_until=timezone.now() - timedelta(seconds=1))
    sweep()
    call_command("evaluate", collection.name, "--json", stdout=(printed := io.StringIO()))
    report = json.loads(printed.getvalue())
    assert (report["ratings"]["count"], report["outdated"]) == (RATINGS + 1, False)


def test_import_ratings_waits_for_the_statistics(collection, tmp_path):
    (path := tmp_path / "one.csv").write_text("case,reader,diagnosis\ncase-00,Flo,benign")
    call_command("import_ratings", collection.name, str(path), stdout=io.StringIO())
    assert counted(collection) == (RATINGS + 1, False)


def test_a_recalibrations_newer_check_is_kept(collection, monkeypatch):
    switch(collection)
    answers = simulated_answers(collection)
    before_next(monkeypatch, "_store_panels", lambda: fitting.recalibrate(collection, answers))
    run_jobs()
    assert evaluation(collection)["trainees"]["answers"] == len(answers)


def test_earlier_statistics_of_an_erased_patient_go_with_the_switch(
    collection, client, monkeypatch
):
    switch(collection)
    before_next(monkeypatch, "_store_panels", lambda: erase_patient(collection.patients.first()))
    assert run_next(Job.objects.filter(kind=STATISTICS))
    run("rebuild")
    assert list(DifficultyModel.objects.values_list("report", "implied")) == [({}, None)]
    assert "The levels are ready" in dashboard(client, collection).text
    reply = client.get(f"/api/v1/collections/{collection.pk}/report/")
    assert reply.status_code == 409 and "being computed" in reply.text
    run_jobs()
    assert evaluation(collection)["cases"] == 20


def test_earlier_statistics_do_not_keep_a_readers_former_name(collection):
    rename_reader(collection.readers.get(name="Ada"), "Reader 1")
    run("rebuild")
    assert "Ada" not in str(list(DifficultyModel.objects.values_list("report")))


def test_nothing_is_left_of_the_last_patient(collection):
    switch(collection)
    for patient in list(collection.patients.all()):
        erase_patient(patient)
    run_jobs()
    Job.objects.update(due_at=timezone.now())
    run_jobs()
    assert not live_model(collection) and not DifficultyModel.objects.exists()
    assert not Job.objects.unfinished()


@pytest.mark.parametrize("has_earlier", [True, False])
def test_no_rebuild_is_asked_for_once_every_case_is_retired(collection, client, has_earlier):
    switch(collection)
    if not has_earlier:
        DifficultyModel.objects.filter(live=False).delete()
    collection.cases.update(retired=True)
    request_rebuild(collection)
    run("rebuild")
    run(STATISTICS)
    assert set(Job.objects.values_list("state", flat=True)) == {State.DONE}
    page = dashboard(client, collection).text
    assert "Every case is retired" in page and "try again" not in page
    assert ("from before that" in page) == has_earlier
    if has_earlier:
        note = io.StringIO()
        call_command("evaluate", collection.name, stdout=io.StringIO(), stderr=note)
        assert "Every case is retired" in note.getvalue()
    else:
        with pytest.raises(Refusal, match="is retired"):
            evaluation(collection)


def test_earlier_statistics_outlive_their_index(collection, client):
    collection.cases.filter(name="case-00").update(retired=True)
    request_rebuild(collection)
    run("rebuild")
    assert collection.indexes.count() == 1 and len(rows_of(collection)) == 23
    assert evaluation(collection)["cases"] == 24
    assert "describes the earlier levels" in dashboard(client, collection).text

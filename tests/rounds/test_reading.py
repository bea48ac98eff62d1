"""A reading from its first answer to its ratings, and all that can change meanwhile."""

from datetime import timedelta

import pytest
from django.utils import timezone

from cases.classes.removal import remove_class
from cases.editing.services import edit_case
from cases.models import Case, Label, Media
from common.errors import Refusal
from difficulty.lists import live_difficulties
from endoquiz.erasure.services import erase_collection, erase_patient
from quiz.taking.starting import start_quiz
from ratings.importing.storing import import_ratings, rename_reader, set_expertise
from ratings.models import RatingImport, Reader, Reading, ReadingItem
from ratings.rounds.progress import progress_of
from ratings.rounds.services import edit_round
from tests.rounds.reading import Link, ratings, start_round
from tests.support.courses import answer
from tests.support.factories import make_collection, rebuild, run_jobs


@pytest.fixture
def reading(collection):
    return start_round(collection, "Ann")[0]


@pytest.fixture
def link(reading):
    return Link(reading.token)


def test_a_finished_reading_calibrates_and_cannot_tell_is_missing(instructor, trainee, teacher):
    collection = rebuild(make_collection(12, owner=instructor))
    [reading] = start_round(collection, "Ann")
    said = {"case-000": None, "case-002": "neoplastic"}

    def diagnose(case):
        return said.get(case.name, case.label.name)

    def evidence():
        run_jobs()
        rows = live_difficulties(collection).order_by("case__name")
        return list(rows.values_list("ratings", "ratings_wrong", "difficulty"))

    before = evidence()
    Link(reading.token).read(11, diagnose)
    assert answer(start_quiz(trainee, collection, length=1))  # practice stays open
    assert not ratings()
    Link(reading.token).read(1, diagnose)  # from another device
    after = evidence()
    assert [row[:2] for row in after] == [(0, 0), (1, 0), (1, 1), *[(1, 0)] * 9]
    assert after[2][2] > before[2][2]
    teacher.post(f"/readings/{reading.pk}/undo/")
    assert [row[:2] for row in evidence()] == [(0, 0)] * 12
    assert not Reader.objects.exists()
    teacher.post(f"/readings/{reading.pk}/use/")
    assert evidence() == after


def test_a_repeated_answer_counts_once_and_another_tabs_is_refused(link):
    *_, last = link.read(5)
    final = link.current()
    assert [link.send(final, "benign").status_code for _ in range(2)] == [200, 200]
    assert link.send(final, "neoplastic").status_code == 409
    assert link.send(last.pk, None).status_code == 409
    assert link.place()["answered"] == RatingImport.objects.get().count == 6


@pytest.mark.parametrize(
    "body",
    [{}, {"choice": ""}, {"choice": "x"}, {"choice": None, "seconds": -1}, []],
)
def test_a_faulty_answer_is_not_taken_for_cannot_tell(link, body):
    url = f"{link.url}items/{link.current()}/answer/"
    assert link.client.post(url, body, content_type="application/json").status_code == 400
    assert link.place()["answered"] == 0


def test_only_the_last_answer_can_be_corrected(link):
    first, second = link.read(2, lambda case: "benign")
    assert link.send(first.pk, "neoplastic", "put").status_code == 409
    assert link.send(link.current(), "neoplastic", "put").status_code == 409
    place = link.send(second.pk, "neoplastic", "put", confidence="low").json()
    assert (place["last"]["choice"], place["last"]["confidence"]) == ("neoplastic", "low")
    assert place["answered"] == 2


def test_the_final_answer_can_be_corrected_for_a_while(link, reading):
    *_, last = link.read(diagnose=lambda case: "benign")
    link.send(last.pk, "neoplastic", "put")
    assert ("Ann", last.case.name, "neoplastic") in ratings()
    link.send(last.pk, None, "put")
    assert len(ratings()) == RatingImport.objects.get().count == 5
    Reading.objects.update(finished_at=timezone.now() - timedelta(minutes=11))
    assert link.send(last.pk, "benign", "put").status_code == 409
    assert link.place()["last"] is None
    assert link.client.get(f"{link.url}items/{last.pk}/media/").status_code == 404


def test_a_reader_cannot_bring_back_ratings_that_were_undone(link, teacher):
    *_, last = link.read(diagnose=lambda case: "benign")
    teacher.post(f"/rating-imports/{RatingImport.objects.get().pk}/undo/")
    assert link.send(last.pk, "neoplastic", "put").status_code == 200
    assert not link.place()["waiting"]
    assert not ratings()


def test_a_reading_of_nothing_but_cannot_tell_stores_its_first_diagnosis(link):
    *_, last = link.read(diagnose=lambda case: None)
    assert not RatingImport.objects.exists()
    link.send(last.pk, "benign", "put")
    assert len(ratings()) == 1


def test_a_partial_reading_is_used_and_later_completed_under_its_new_name(link, reading, teacher):
    link.read(2)
    replies = [teacher.post(f"/api/v1/readings/{reading.pk}/ratings/").json() for _ in range(2)]
    assert replies[0]["import_id"] == replies[1]["import_id"] == RatingImport.objects.get().pk
    assert len(ratings()) == 2
    rename_reader(Reader.objects.get(), "Reader 1")
    set_expertise(Reader.objects.get(), "non_expert")
    link.read()
    assert list(Reader.objects.values_list("name", "expertise")) == [("Reader 1", "non_expert")]
    assert len(ratings()) == RatingImport.objects.get().count == 6


def test_undoing_brings_back_what_a_file_said_of_the_same_reader(collection, teacher):
    file = b"case,reader,expertise,diagnosis\ncase-000,ANN,non-expert,neoplastic"
    import_ratings(collection, file, "r.csv")
    [reading] = start_round(collection, "Ann")
    link = Link(reading.token)
    link.read(2)
    teacher.post(f"/readings/{reading.pk}/use/")
    link.read()
    assert (ratings()[0], Reader.objects.get().expertise) == (
        ("ANN", "case-000", "benign"),
        "expert",
    )
    assert teacher.delete(f"/api/v1/readings/{reading.pk}/ratings/").status_code == 204
    assert ratings() == [("ANN", "case-000", "neoplastic")]
    assert Reader.objects.get().expertise == "non_expert"


def test_a_withdrawn_link_is_dead_and_a_new_one_goes_on(link, reading, teacher):
    link.read(2)
    item, url = link.current(), f"/api/v1/readings/{reading.pk}/link/"
    assert teacher.delete(url).status_code == 204
    for path in (link.url, f"{link.url}items/{item}/media/", f"/read/{reading.token}/"):
        assert link.client.get(path).status_code == 404
    assert link.send(item, "benign").status_code == 404
    assert "withdrawn" in link.client.get(f"/read/{reading.token}/").text
    renewed = Link(teacher.post(url).json()["link"].split("/")[-2])
    assert (renewed.current(), renewed.place()["answered"]) == (item, 2)
    assert link.client.get(link.url).status_code == 404


def test_cases_that_go_meanwhile_drop_out_and_the_reading_still_finishes(instructor):
    collection = make_collection(5, per_patient=1)
    [reading] = start_round(collection, "Ann")
    link = Link(reading.token)
    kept, erased = link.read(2)
    asked, drafted, last = (item.case for item in reading.items.order_by("position")[2:])
    item = link.current()
    erase_patient(erased.case.patient)
    Case.objects.filter(pk=asked.pk).update(retired=True)
    drafted.media.update(draft=True)
    assert link.send(item, "benign").status_code == 404
    assert link.client.get(f"{link.url}items/{item}/media/").status_code == 404
    assert (link.place()["answered"], link.place()["length"]) == (1, 2)
    erase_patient(last.patient)
    assert not link.place()["waiting"]
    assert [case for _, case, _ in ratings()] == [kept.case.name]


@pytest.mark.parametrize(("answered", "meanwhile"), [(0, "not_started"), (2, "finished")])
def test_cases_that_come_back_are_asked_after_all(link, answered, meanwhile):
    def status():
        return progress_of(Reading.objects.all())[0].status

    link.read(answered)
    Media.objects.update(draft=True)
    assert (link.place()["length"], len(ratings()), status()) == (answered, answered, meanwhile)
    Media.objects.update(draft=False)
    assert status() != "finished"
    assert len(link.read()) == 6 - answered
    assert (len(ratings()), RatingImport.objects.get().count, status()) == (6, 6, "finished")


def test_a_picture_waits_for_its_new_mask(link):
    url = link.place()["waiting"][0]["media"][0]["media_url"]
    assert link.client.get(url, headers={"Range": "bytes=0-9"}).status_code == 206
    Media.objects.update(pending_mask={"field": None, "boxes": [[0, 0, 1, 1]]})
    assert link.client.get(url).status_code == 503


def test_answers_outlast_a_correction_and_changes_of_class(link, collection, instructor):
    extra = collection.labels.create(name="serrated", positive=False, position=2)
    [first] = link.read(1, lambda case: "serrated")
    with pytest.raises(Refusal, match="1 reader’s answer"):
        remove_class(extra)
    edit_case(first.case, instructor, "Histology reviewed", diagnosis="serrated")
    Label.objects.filter(name="benign").update(name="normal", former_names=["benign"])
    link.read(diagnose=lambda case: "benign")  # from a page that still has the old name
    assert sorted(label for *_, label in ratings()) == ["normal"] * 5 + ["serrated"]


def test_erasures_reach_rounds(link, reading, collection, teacher):
    edit_round(reading.round, name="For patient-001", instructions="See case-002 first")
    link.read()
    erase_patient(collection.patients.get(pseudonym="patient-001"))
    texts = [
        *collection.rounds.values_list("name", "instructions").get(),
        str(RatingImport.objects.get()),
    ]
    assert texts == ["For [erased]", "See [erased] first", "For [erased]: Ann"]
    assert ReadingItem.objects.count() == len(ratings()) == 4
    teacher.post(f"/readings/{reading.pk}/delete/")
    assert not [model for model in (Reading, Reader, RatingImport) if model.objects.exists()]
    [second] = start_round(collection, "Bo")
    Link(second.token).read()
    teacher.post(f"/rounds/{second.round_id}/delete/")
    assert (ratings(), collection.rounds.count()) == ([], 1)
    Link(start_round(collection, "Cy")[0].token).read()
    erase_collection(collection)
    assert not Reading.objects.exists()

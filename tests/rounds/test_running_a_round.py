"""What an instructor does and sees, on the pages and through the API."""

import csv
from collections import Counter
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Collection, Media
from common import limits
from difficulty.lists import live_difficulties
from endoquiz.rounds.exposure import exposures
from endoquiz.rounds.forms import PeopleField
from endoquiz.rounds.suggesting import suggested_cases
from quiz.abilities import mark_seen
from ratings.importing.storing import rename_reader, set_expertise
from ratings.models import RatingImport, Reader, Reading, ReadingItem, Round
from ratings.rounds.ratings import store_as_ratings
from ratings.rounds.services import Invitee, create_round, edit_reading, edit_round
from tests.rounds.reading import JSON, Link, ratings, start_round
from tests.support.factories import make_collection, make_user, rebuild


@pytest.mark.parametrize(
    ("typed", "people"),
    [
        ("Ann Lee\r\n\r\n Lee, Bo ", [("Ann Lee", ""), ("Lee, Bo", "")]),
        (
            "Ann, a@x.org\nBo\tb@x.org\nc@x.org",
            [("Ann", "a@x.org"), ("Bo", "b@x.org"), ("c@x.org",) * 2],
        ),
        (
            '"Lee, Ann" <a@x.org>; Bo <b@x.org>, Cy (c@x.org)',
            [("Lee, Ann", "a@x.org"), ("Bo", "b@x.org"), ("Cy", "c@x.org")],
        ),
        ("Ann; a@x.org\nb@x.org, Bo", [("Ann", "a@x.org"), ("Bo", "b@x.org")]),
        (
            "a@x.org; b@x.org, Cy <c@x.org>; d@x.org",
            [("a@x.org",) * 2, ("b@x.org",) * 2, ("Cy", "c@x.org"), ("d@x.org",) * 2],
        ),
    ],
)
def test_people_are_read_as_they_are_typed_or_pasted(typed, people):
    assert [(each.name, each.email) for each in PeopleField("", "").clean(typed)] == people


@pytest.mark.parametrize("typed", ["Ann ann@", "a@x.org b@x.org", "x" * 500])
def test_a_doubtful_line_is_refused(typed):
    with pytest.raises(ValidationError):
        PeopleField("", "").clean(typed)


def test_the_form_starts_one_round_however_often_it_is_sent(collection, teacher, settings):
    settings.PUBLIC_URL = "https://quiz.example.org"
    url = f"/collections/{collection.pk}/rounds/new/"
    form = {"name": "Round 1", "experts": "Ann", "non_experts": "Bo\nCy", "count": 60}
    page = teacher.post(url, form | {"readers_per_case": 2}, follow=True)
    assert "already has a round" in teacher.post(url, form).text
    readings = Round.objects.get().readings.all()
    assert [(each.expertise, each.items.count()) for each in readings] == [
        ("expert", 4),
        *[("non_expert", 4)] * 2,
    ]
    assert all(f"https://quiz.example.org/read/{each.token}/" in page.text for each in readings)
    teacher.post(url, form | {"name": "Two", "names": "CASE-001\ncase-004\n"})
    assert sorted(map(str, Round.objects.first().cases.all())) == ["case-001", "case-004"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"readers": []}, "at least one reader"),
        ({"readers": [{"name": "Ann"}, {"name": " ann"}]}, "twice"),
        ({"readers": [{"name": "\u200b"}]}, "cannot be a reader"),
        ({"readers": [{"name": "Ann", "expertise": "guru"}]}, "not a valid choice"),
        ({"readers_per_case": 10**12}, "only 2 in the round"),
        ({"readers_per_case": 1, "suggested": 1}, "would get no case"),
        ({"cases": ["case-000", "case-005", "nothing"]}, "case-005"),
        ({"cases": ["case-000"], "suggested": 1}, "either"),
        ({}, "the limit is 9"),
    ],
)
def test_a_faulty_round_is_refused_whole(collection, teacher, monkeypatch, change, message):
    monkeypatch.setattr(limits, "MAX_ROUND_ANSWERS", 9)
    Media.objects.filter(case__name="case-005").update(draft=True)
    body = {"readers": [{"name": "Ann"}, {"name": "Bo"}]} | change
    reply = teacher.post(f"/api/v1/collections/{collection.pk}/rounds/", body, content_type=JSON)
    assert (reply.status_code, message in reply.text) == (400, True)
    assert not Round.objects.exists()


def test_whoever_names_readers_is_told_of_cases_reserved_for_exams(collection, teacher):
    [ann] = start_round(collection, "Ann")
    pages = f"/collections/{collection.pk}/rounds/new/", ann.round.get_absolute_url()
    assert not any("reserved for exams" in teacher.get(url).text for url in pages)
    collection.patients.filter(pseudonym="patient-001").update(reserved=True)
    assert all("reserved for exams" in teacher.get(url).text for url in pages)


def test_progress_shows_in_the_api_the_overview_and_the_download(collection, teacher):
    def step():
        steps = teacher.get(collection.get_absolute_url()).context["steps"]
        return next(each.status for each in steps if each.title == "Have the cases read")

    assert step().url == f"/collections/{collection.pk}/rounds/"
    ann, bo, _, di = start_round(collection, "Ann", "Bo", "Cy", "Di")
    Link(ann.token).read()
    [unclear] = Link(bo.token).read(1, lambda case: None)
    teacher.post(f"/readings/{di.pk}/withdraw/")
    [listed] = teacher.get(f"/api/v1/collections/{collection.pk}/rounds/").json()["results"]
    assert listed == teacher.get(f"/api/v1/rounds/{ann.round_id}/").json()
    assert [(r["status"], r["answered"], r["cannot_tell"]) for r in listed["readers"]] == [
        ("finished", 6, 0),
        ("reading", 1, 1),
        ("not_started", 0, 0),
        ("withdrawn", 0, 0),
    ]
    assert step().text == "6 ratings of 6 cases. Waiting for 2 readers."
    table = teacher.get(f"/rounds/{ann.round_id}/answers.csv").content.decode("utf-8-sig")
    _, first, *_, last = csv.reader(table.splitlines())
    assert (first[4], last[:5]) == ("high", [unclear.case.name, "Bo", "expert", "", ""])
    teacher.post(f"/rounds/{ann.round_id}/withdraw/")
    assert step().text == "6 ratings of 6 cases."


def test_a_new_reader_takes_over_what_a_withdrawn_one_left(collection, teacher):
    ann, _, _ = start_round(collection, "Ann", "Bo", "Cy", readers_per_case=1)
    teacher.post(f"/readings/{ann.pk}/withdraw/")
    for _ in range(2):
        teacher.post(ann.round.get_absolute_url(), {"non_experts": "Di"})
    taken = ReadingItem.objects.filter(reading__name="Di").values_list("case", flat=True)
    assert sorted(taken) == sorted(ann.items.values_list("case", flat=True))


def test_ratings_follow_an_edit_of_their_reader(collection, teacher):
    ann, _ = start_round(collection, "Ann", "Bo")
    Link(ann.token).read()
    assert "twice" in teacher.post(ann.get_absolute_url(), {"name": "bo"}).text
    teacher.post(ann.get_absolute_url(), {"name": "Anne", "expertise": "non_expert"})
    assert list(Reader.objects.values_list("name", "expertise")) == [("Anne", "non_expert")]
    assert len(ratings()) == 6


def test_an_edit_stores_no_further_answer_and_keeps_a_name_given_under_ratings(collection):
    [ann] = start_round(collection, "Ann")
    Link(ann.token).read(2)
    store_as_ratings(ann)
    Link(ann.token).read(2)
    rename_reader(Reader.objects.get(), "Reader 1")
    edit_reading(ann, expertise="non_expert")
    assert list(Reader.objects.values_list("name", "expertise")) == [("Reader 1", "non_expert")]
    assert len(ratings()) == 2
    set_expertise(Reader.objects.get(), "")
    assert Reading.objects.get().expertise == ""
    edit_reading(ann, name="ANN")
    edit_round(ann.round, name="Pilot")
    assert (Reader.objects.get().name, RatingImport.objects.get().name) == ("ANN", "Pilot: ANN")


def test_mending_a_name_leaves_the_later_reading_in_use(collection):
    [first], [second] = start_round(collection, "An"), start_round(collection, "Ann")
    Link(first.token).read(diagnose=lambda case: "benign")
    Link(second.token).read(diagnose=lambda case: "neoplastic")
    edit_reading(first, name="ann", expertise="non_expert")
    assert [(name, label) for name, _, label in ratings()] == [("Ann", "neoplastic")] * 6
    edit_reading(first, name="Bo")
    assert len(ratings()) == 12
    levels = list(Reader.objects.values_list("name", "expertise"))
    assert levels == [("Ann", "expert"), ("Bo", "non_expert")]


def test_the_most_useful_cases_of_each_class_are_suggested(instructor):
    collection = rebuild(make_collection(12, owner=instructor))
    ids = list(collection.cases.order_by("name").values_list("pk", flat=True))
    for number, case in enumerate(ids):  # the classes take turns, and one is worth far more
        value = 10 + number + 100 * (number % 2)
        live_difficulties(collection).filter(case=case).update(rating_value=value)

    def suggested(count):
        return sorted(map(ids.index, suggested_cases(collection, count)))

    assert suggested(4) == [8, 9, 10, 11]
    create_round(collection, "", [Invitee("Ann")], ids[10:])
    assert suggested(4) == [6, 7, 8, 9]
    live_difficulties(collection).filter(case=ids[0]).delete()
    Case.objects.filter(pk=ids[9]).update(retired=True)
    assert suggested(2) == [0, 7]
    assert Counter(number % 2 for number in suggested(99)) == {0: 6, 1: 5}


def test_readers_who_could_have_seen_the_reference_are_marked(collection, instructor, teacher):
    User.objects.filter(pk=instructor.pk).update(first_name="Ann Lee")
    student = make_user("trainee", "bo@example.org")
    make_user("trainee", "cy.diaz")
    mark_seen(student, collection, collection.cases.values_list("pk", flat=True)[:2])
    names = ("Dr Lee, Ann", "B", "Cy Díaz", "Di", "Ed", "Flo")
    readings = _, bo, _, di, ed, flo = start_round(collection, *names)
    edit_reading(bo, email="Bo@example.org")
    edit_reading(ed, knows_reference=True)
    Link(di.token, teacher).read(1)
    assert Link(flo.token, teacher).place()  # the instructor only looks at this link
    Link(flo.token).read()
    User.objects.filter(pk=make_user("trainee", "flo").pk).update(
        date_joined=timezone.now() + timedelta(seconds=1)
    )

    def marks():
        found = exposures(Collection.objects.get(), list(Reading.objects.all()))
        return [found.get(each.pk, "").rpartition(", ")[2] for each in readings]

    manages, shown = "manages this collection.", "has been shown the diagnosis of 2 of their cases."
    by_hand = "Marked by an instructor."
    assert marks() == [manages, shown, "can open this collection’s atlas.", manages, by_hand, ""]
    Collection.objects.update(restricted=True)
    assert marks() == [manages, shown, "", manages, by_hand, ""]
    page = teacher.get(di.round.get_absolute_url()).text
    assert page.count("Could have seen the reference") == 4
    Link(ed.token).read()
    page = teacher.get(f"/collections/{collection.pk}/ratings/").text
    assert page.count("Could have seen the reference") == 1

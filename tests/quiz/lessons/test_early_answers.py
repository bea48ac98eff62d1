"""No lesson shows a case that is reserved, withdrawn or being asked, by any route."""

import re

import pytest

from cases.models import Case, Collection, Media, Patient
from quiz.lessons.choosing import choose_outline
from quiz.lessons.services import first_lesson
from quiz.taking.starting import start_exam_quiz
from tests.quiz.lessons.walking import cases_in, url, walk, written
from tests.support.factories import make_case, make_collection

WITHDRAWALS = {
    "reserved": lambda case: Patient.objects.filter(cases=case).update(reserved=True),
    "retired": lambda case: Case.objects.filter(pk=case.pk).update(retired=True),
    "draft": lambda case: Media.objects.filter(case=case).update(draft=True),
}
withdrawals = pytest.mark.parametrize("withdraw", WITHDRAWALS.values(), ids=WITHDRAWALS)


def files_in(reply):
    found = set(re.findall(r"/api/v1/atlas/\d+/\w+/", reply.text))
    assert found
    return found


def addresses(lesson):
    pages = [url("lesson_page", lesson, number) for number in range(7)]
    return [url("lesson", lesson), url("lesson_end", lesson), *pages]


def test_an_open_quiz_closes_every_page_and_file_whatever_it_asks(collection, player, trainee):
    client, lesson = player.client, first_lesson(collection)
    files = {file for reply in walk(client, lesson)[1:] for file in files_in(reply)}
    quiz = player.start()
    player.next(quiz)
    replies = [client.get(address) for address in addresses(lesson)]
    assert {reply.status_code for reply in (*replies, *map(client.get, files))} == {403}
    assert all("Lessons are closed" in r.text and not cases_in(r) for r in replies)
    listing = client.get(url("lessons", collection)).text
    assert "Closed for now" in listing
    assert lesson.get_absolute_url() not in listing
    player.post(f"quizzes/{quiz['id']}/end/")
    assert {client.get(file).status_code for file in files} == {200}


def test_so_does_an_exam_on_the_same_files_elsewhere(collection, cases, trainee, client_of):
    elsewhere = make_collection()
    twin = make_case(elsewhere, "twin", "someone", elsewhere.labels.first())
    twin.media.update(checksum=cases[0].lead.checksum)
    start_exam_quiz(trainee, elsewhere, [twin])
    lesson = written(collection, cases[:1])
    assert {client_of(trainee).get(each).status_code for each in addresses(lesson)} == {403}


@withdrawals
def test_a_withdrawn_case_takes_its_words_along(
    collection, cases, trainee, admin, client_of, withdraw
):
    lesson = written(collection, cases[:1], cases[:2], cases[2:3])
    client = client_of(trainee)
    files = files_in(client.get(url("lesson_page", lesson, 1)))
    withdraw(cases[0])
    assert {client.get(file).status_code for file in files} == {404}
    projected = [client_of(admin).get(url("project_page", lesson, n)) for n in (1, 3)]
    for replies in walk(client, lesson), walk(client_of(admin), lesson), projected:
        assert [*map(cases_in, replies)] == [[cases[1]], [cases[2]]]
        assert not re.search("(Title|Words) [12]", replies[0].text)
        assert "1 of 2" in replies[0].text
        assert "Words 3" in replies[1].text


@withdrawals
def test_it_leaves_a_first_lesson_that_has_been_begun(collection, trainee, client_of, withdraw):
    client, lesson = client_of(trainee), first_lesson(collection)
    walk(client, lesson, most=1)
    outline = choose_outline(collection)
    gone = Case.objects.filter(pk__in=[outline[0].case_ids[0], outline[-1].case_ids[0]])
    for case in gone:
        withdraw(case)
    pages = [*map(cases_in, walk(client, lesson))]
    assert not {case for page in pages for case in page} & set(gone)
    assert {len(page) for page in pages[3:]} == {2}
    assert not {pk for page in choose_outline(collection) for pk in page.case_ids} & {
        c.pk for c in gone
    }


def test_an_unpublished_lesson_does_not_exist_for_trainees(collection, cases, trainee, client_of):
    lesson, client = written(collection, cases[:1], published=False), client_of(trainee)
    assert {client.get(address).status_code for address in addresses(lesson)} == {404}
    for page in url("lessons", collection), url("lesson_end", first_lesson(collection)):
        assert lesson.title not in client.get(page).text


def test_trainees_see_public_names_only(collection, cases, trainee, client_of):
    Case.objects.filter(pk=cases[0].pk).update(name="Smith-1", alias="Case K7")
    (reply,) = walk(client_of(trainee), written(collection, cases[:1]))
    assert "Case K7" in reply.text
    assert "Smith" not in reply.text
    assert cases[0].patient.pseudonym not in reply.text


def test_another_instructor_projects_only_what_they_may_read(
    collection, cases, instructor, admin, client_of
):
    Collection.objects.update(owner=admin)
    client, lesson = client_of(instructor), written(collection, cases[:1])
    assert cases_in(client.get(url("project_page", lesson, 1))) == cases[:1]
    unpublished = written(collection, cases[:1], published=False)
    assert client.get(url("project_page", unpublished, 1)).status_code == 404
    start_exam_quiz(instructor, collection, cases[1:2])
    assert client.get(url("project_page", lesson, 1)).status_code == 403

import re

import pytest
from django.urls import reverse

from quiz.lessons.services import first_lesson
from tests.support.practice import ready_collection


@pytest.fixture
def collection(db):
    return ready_collection(4)


def highlighted(client, route, pk):
    page = client.get(reverse(route, args=[pk]), follow=True).text
    return re.findall(r'aria-current="(?:true|page)"\s*>([^<]+)', page)


def test_an_instructor_sees_where_a_page_belongs(client_of, instructor, collection):
    client, media = client_of(instructor), collection.media.first()
    among_cases = ["Collections", "Cases", "All cases"]
    assert highlighted(client, "cases:case", media.case_id) == among_cases
    assert highlighted(client, "cases:marks", media.pk) == among_cases
    lesson = first_lesson(collection)
    assert highlighted(client, "quiz:edit_lesson", lesson.pk)[:2] == ["Collections", "Teaching"]


def test_a_trainees_lessons_are_under_practise(client_of, trainee, collection):
    lesson = first_lesson(collection)
    assert highlighted(client_of(trainee), "quiz:lesson", lesson.pk) == ["Practise"]

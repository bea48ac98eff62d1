"""What an answer and the next case ask of the database. benchmarks/operations/steps.py times it."""

import pytest
from django.contrib.auth.models import Group
from django.db.models.sql.compiler import SQLCompiler

from cases.models import Collection
from quiz.models import Answer
from quiz.taking.starting import start_exam_quiz
from tests.support.queries import statements

SIGN_IN = 4  # the session and its user, for each of the two requests


@pytest.mark.parametrize(
    ("prefix", "restricted", "most"),
    [("/api/v1", False, 18), ("/api/v1", True, 20), ("", False, 24)],
)
def test_a_step_makes_few_queries_and_composes_none_of_its_reads(
    player, trainee, monkeypatch, prefix, restricted, most
):
    course = Group.objects.create(name="course")
    trainee.groups.add(course)
    player.collection.groups.add(course)
    Collection.objects.update(restricted=restricted)
    quiz = player.start(length=5)

    def step(question):
        url, body = f"{prefix}/items/{question['item']}/answer/", {"choice": "benign"}
        assert player.client.post(url, body, "application/json").status_code == 200
        return player.next(quiz)

    question, composed, compose = step(player.next(quiz)), [], SQLCompiler.as_sql

    def noted(compiler, *arguments, **options):
        composed.append(compiler.query.model.__name__)
        return compose(compiler, *arguments, **options)

    monkeypatch.setattr(SQLCompiler, "as_sql", noted)
    with statements() as queries:
        step(question)
    assert len([each for each in queries if "SAVEPOINT" not in each]) <= SIGN_IN + most
    assert composed == []


def test_the_pages_answer_brings_the_feedback_unless_that_is_closed(player):
    question = player.next(player.start(length=5))
    item = f"/items/{question['item']}"

    def answer():
        return player.client.post(f"{item}/answer/", {"choice": "benign"}, "application/json")

    first = answer().text
    assert "data-verdict" in first
    assert first == answer().text == player.client.get(f"{item}/feedback/").text
    player.next(player.start(length=5))
    assert (answer().status_code, answer().text) == (204, "")


def test_the_pages_answer_in_an_exam_is_stored_and_brings_nothing(player, trainee):
    exam = start_exam_quiz(trainee, player.collection, player.collection.cases.all()[:2])
    for count in (1, 2):  # the last one ends the exam
        item = player.client.get(f"/api/v1/quizzes/{exam.pk}/next/").json()["item"]
        url, body = f"/items/{item}/answer/", {"choice": "benign", "confidence": "high"}
        reply = player.client.post(url, body, "application/json")
        assert (reply.status_code, reply.text, Answer.objects.count()) == (204, "", count)

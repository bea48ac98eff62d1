from collections import Counter
from itertools import combinations

import pytest
from django.urls import reverse

from cases.models import Case, Label, Patient
from difficulty.models import CaseDifficulty
from quiz.learning.memory import FAMILIAR_WEIGHT, Memory
from quiz.lessons.choosing import choose_outline
from quiz.lessons.services import first_lesson, has_finished
from quiz.models import Lesson
from quiz.taking.starting import start_quiz
from retrieval.lookup import live_index, load_index
from retrieval.similarity.neighbours import chi2
from tests.quiz.lessons.walking import cases_in, url, walk
from tests.support.courses import answer, make_assignment, make_course
from tests.support.factories import make_case, make_collection, make_user, rebuild

pytestmark = pytest.mark.django_db


def by_difficulty(label):
    cases = label.cases.filter(difficulties__model__live=True)
    return list(cases.order_by("difficulties__difficulty", "pk"))


def test_it_has_the_criteria_the_easiest_cases_and_then_the_closest_pair(
    collection, trainee, client_of
):
    replies = walk(client_of(trainee), first_lesson(collection))
    assert "Look at the crypts." in replies[0].text
    _, benign, neoplastic, *pairs = map(cases_in, replies)
    assert [benign, neoplastic] == [by_difficulty(label)[:3] for label in collection.labels.all()]
    index = load_index(live_index(collection))
    signature = dict(zip(index.case_ids, index.signatures, strict=True))
    others = collection.cases.exclude(pk__in=[case.pk for case in benign + neoplastic])
    across = [
        (a, b)
        for a, b in combinations(others, 2)
        if a.label_id != b.label_id and a.patient_id != b.patient_id
    ]
    assert set(pairs[0]) == set(min(across, key=lambda p: chi2(*(signature[c.pk] for c in p))))
    assert len({case for pair in pairs for case in pair}) == 2 * len(pairs) == 4


@pytest.mark.parametrize("how", ["explanation", "marks"])
def test_an_explained_case_is_preferred_only_if_it_is_easy(collection, how):
    ranked = by_difficulty(collection.labels.first())
    for case in ranked[5], ranked[-1]:
        if how == "marks":
            case.media.update(marks={"version": 1, "marks": []})
        else:
            Case.objects.filter(pk=case.pk).update(explanation="Round crypts")
    assert choose_outline(collection)[0].case_ids == [ranked[n].pk for n in (5, 0, 1)]


def test_examples_are_of_different_patients(collection):
    ranked = by_difficulty(collection.labels.first())
    Case.objects.filter(pk=ranked[1].pk).update(patient=ranked[0].patient)
    assert choose_outline(collection)[0].case_ids == [ranked[n].pk for n in (0, 2, 3)]


@pytest.mark.parametrize(("classes", "each", "most"), [(2, 2, 1), (2, 6, 2), (9, 6, 2)])
def test_it_shows_every_class_and_spares_a_small_bank(classes, each, most):
    collection = make_collection()
    for n in range(2, classes):
        Label.objects.create(collection=collection, name=f"class {n}", position=n, positive=False)
    labels = list(collection.labels.all())
    for n in range(classes * each):
        features = [n % classes + n / 100, 1 + n % 5]
        make_case(collection, f"c{n}", f"p{n}", labels[n % classes], n, features=features)
    outline = choose_outline(rebuild(collection))
    assert [page.label_id for page in outline[:classes]] == [label.pk for label in labels]
    label_of = dict(collection.cases.values_list("pk", "label"))
    pairs = [frozenset(map(label_of.get, page.case_ids)) for page in outline[classes:]]
    assert {len(pair) for pair in pairs} == {2}
    assert len(set(pairs)) == len(pairs)
    shown = {pk for page in outline for pk in page.case_ids}
    assert max(Counter(map(label_of.get, shown)).values()) <= most


def test_it_follows_the_collection_but_not_under_someone_halfway(collection, trainee, client_of):
    lesson, client = first_lesson(collection), client_of(trainee)
    before = [*map(cases_in, walk(client_of(make_user("trainee")), lesson))]
    walk(client, lesson, most=2)
    CaseDifficulty.objects.filter(case__in=before[2]).update(difficulty=1)
    assert [*map(cases_in, walk(client, lesson))] == before[1:]
    again = [*map(cases_in, walk(client, lesson))]
    assert not set(again[2]) & set(before[2])


def test_a_corrected_case_leaves_the_examples_of_its_former_class(collection, trainee, client_of):
    lesson, client = first_lesson(collection), client_of(trainee)
    first, *rest = cases_in(walk(client, lesson, most=2)[1])
    Case.objects.filter(pk=first.pk).update(label=collection.labels.last())
    assert cases_in(client.get(url("lesson_page", lesson, 2))) == rest


def test_its_cases_count_as_seen_page_by_page(collection, trainee, client_of):
    shown = cases_in(walk(client_of(trainee), first_lesson(collection), most=2)[1])
    memory = Memory.unpack(trainee.abilities.get().memory)
    assert set(memory.traces["case"]) == {case.pk for case in shown}
    assert memory.weight(shown[0].pk, 2e9) == FAMILIAR_WEIGHT


def test_it_is_finished_by_reading_and_not_by_guessing_an_address(collection, trainee, client_of):
    lesson, client = first_lesson(collection), client_of(trainee)
    client.get(url("lesson_page", lesson, 5))
    assert "Continue the lesson" in client.get(url("lesson_end", lesson)).text
    assert not has_finished(trainee, lesson)
    walk(client, lesson)
    assert has_finished(trainee, lesson)
    assert url("start", collection) in client.get(url("lesson_end", lesson)).text
    walk(client, lesson, most=1)
    assert has_finished(trainee, lesson)


def test_its_end_leads_to_the_cases_of_an_assignment(collection, trainee, client_of):
    lesson, client = first_lesson(collection), client_of(trainee)
    assignment = make_assignment(
        make_course(trainees=[trainee], collection=collection), collection, lesson=lesson
    )
    walk(client, lesson)
    end = client.get(url("lesson_end", lesson)).text
    assert reverse("courses:start_assignment", args=[assignment.pk]) in end
    assert url("start", collection) not in end


def test_it_is_not_finished_before_the_collection_has_cases(trainee, client_of):
    lesson = first_lesson(make_collection(criteria="Crypts"))
    walk(client_of(trainee), lesson)
    assert not has_finished(trainee, lesson)


def test_only_newcomers_are_offered_it(collection, trainee, client_of):
    def offer(user):
        text = client_of(user).get("/").text
        return [verb for verb in ("Start", "Continue") if f"{verb} the first lesson" in text]

    assert not Lesson.objects.exists()
    assert offer(trainee) == ["Start"]
    client_of(trainee).get(url("first_lesson", collection), follow=True)
    assert offer(trainee) == ["Continue"]
    walk(client_of(trainee), first_lesson(collection))
    assert not offer(trainee)
    answer(start_quiz(practised := make_user("trainee"), collection, length=1))
    assert not offer(practised)
    Lesson.objects.update(published=False)
    assert not offer(make_user("trainee"))


def test_the_atlas_opens_on_clear_examples(collection, trainee, client_of):
    easiest = by_difficulty(collection.labels.first())[0]
    Patient.objects.filter(cases=easiest).update(reserved=True)
    expected = [
        (label, [case for case in by_difficulty(label) if not case.patient.reserved][:3])
        for label in collection.labels.all()
    ]
    client, atlas = client_of(trainee), url("atlas", collection)
    assert client.get(atlas).context["examples"] == expected
    assert "Clear examples" not in client.get(atlas, {"text": "case"}).text

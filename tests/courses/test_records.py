import csv
import io

import pytest
from django.urls import reverse

from cases.models import Case, Correction
from common.tables.writing import csv_lines
from courses.exams import sittings
from courses.models import Occasion
from courses.records import services as records
from courses.records.exports import answer_rows, imrmc_rows
from quiz.learning.replay import read_log
from quiz.models import Dispute
from ratings.importing.storing import import_ratings
from ratings.layouts.layout import Choices
from ratings.models import Rating
from tests.support.courses import make_course, make_exam, sit
from tests.support.factories import make_user


@pytest.fixture
def exam(instructor):
    """On a collection with no owner. Of four cases, "mine" misses case-001."""
    mine = make_user("trainee", "mine")
    exam = make_exam(make_course(instructor, [mine]), patients=2)
    sit(exam, mine, wrong={1})
    return exam


def downloaded(client, collection, query=""):
    response = client.get(f"{reverse('courses:download_answers', args=[collection.pk])}?{query}")
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def correct(case):
    other = case.collection.labels.exclude(pk=case.label_id).get()
    Case.objects.filter(pk=case.pk).update(label=other)
    return Correction.objects.create(case=case, old_label=case.label, new_label=other, reason="Why")


def test_a_correction_regrades_and_keeps_the_answer(client_of, exam):
    correction = correct(Case.objects.get(name="case-001"))
    client = client_of(exam.course.owner)
    [row] = [row for row in downloaded(client, exam.collection) if row["case"] == "case-001"]
    expected = {"learner": "mine", "diagnosis": "benign", "choice": "benign", "correct": "1"}
    expected |= {"diagnosis_when_asked": "neoplastic", "confidence": "high", "sitting": "before"}
    assert row.items() >= expected.items()
    sittings.open_sitting(exam, Occasion.AFTER)
    sit(exam, exam.course.trainees[0])
    undoing = correct(Case.objects.get(name="case-001"))
    log = records.regradings(records.corrections(exam.collection))
    assert log == [(undoing, 0, 2), (correction, 1, 0)]
    page = client.get(reverse("courses:records", args=[exam.collection_id]))
    assert "1 to right, 0 to wrong" in page.text


def test_pseudonyms_hide_names_and_stay_the_same(client_of, exam):
    client = client_of(exam.course.owner)
    plain = downloaded(client, exam.collection, "pseudonymise=on")
    imrmc = downloaded(client, exam.collection, "pseudonymise=on&imrmc=")
    assert "mine" not in str([plain, imrmc])
    assert {row["readerID"] for row in imrmc} == {"truth", plain[0]["learner"]}


def test_the_imrmc_layout(exam):
    header, *rows = imrmc_rows(exam.collection)
    assert header == ["readerID", "caseID", "modalityID", "score"]
    assert rows[:4] == [["truth", f"case-00{n}", "truth", n % 2] for n in range(4)]
    assert sorted(rows[4:]) == [
        ["mine", f"case-00{n}", f"exam{exam.pk}-before", score]
        for n, score in enumerate([0, 0, 0, 1])
    ]


def test_exports_are_read_back_by_the_importer_and_the_replay(exam):
    def saved(rows):
        return "".join(csv_lines(rows)).encode("utf-8-sig")

    table = saved(imrmc_rows(exam.collection))
    import_ratings(exam.collection, table, "answers.csv", Choices(threshold=1))
    ratings = Rating.objects.order_by("case__name").values_list("reader__name", "label__positive")
    assert list(ratings) == [("mine", False)] * 3 + [("mine", True)]
    log = read_log(saved(answer_rows(exam.collection)), "answers.csv")
    assert [answer.case for answer in log if not answer.correct] == ["case-001"]


def test_a_shared_collection_shows_an_instructor_only_their_own(client_of, exam, admin):
    collection, theirs, mine = exam.collection, make_user("trainee", "theirs"), exam.course.trainees
    other = make_exam(make_course(None, [theirs, *mine]), collection, 2, "Other exam")
    for trainee in other.course.trainees:
        sit(other, trainee)
    Dispute.objects.create(case=Case.objects.first(), trainee=theirs, comment="Doubt")
    client, page = client_of(exam.course.owner), reverse("courses:records", args=[collection.pk])

    assert [row["exam"] for row in downloaded(client, collection)] == [exam.name] * 4
    assert "theirs" not in str(downloaded(client, collection, "imrmc=")) + client.get(page).text
    assert len(downloaded(client_of(admin), collection)) == 12
    collection.owner = exam.course.owner
    collection.save()
    assert len(downloaded(client, collection)) == 12
    assert "theirs" in client.get(page).text


def test_a_dispute_is_resolved_once(client_of, exam):
    dispute = Dispute.objects.create(case=Case.objects.first(), trainee=exam.course.trainees[0])
    url = reverse("courses:resolve_dispute", args=[exam.collection_id, dispute.pk])
    client = client_of(exam.course.owner)
    statuses = [client.post(url, {"reply": reply}).status_code for reply in ("Yes", "Yes", "No")]
    assert statuses == [302, 302, 409]
    assert Dispute.objects.get(resolved_at__isnull=False).reply == "Yes"

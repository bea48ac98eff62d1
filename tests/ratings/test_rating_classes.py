"""Ratings and counts in a collection of more than two classes, or with no single positive one."""

import io
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db.models import RestrictedError
from django.urls import reverse

from cases.classes.services import rename_classes, rename_subtypes
from cases.importing.manifests import read_manifest
from cases.models import Collection, Label, Subtype
from common.errors import Conflict, Refusal
from common.tables.writing import csv_lines
from endoquiz.erasure.services import erase_collection
from ratings.importing.previews import preview_ratings, rating_tables
from ratings.importing.storing import import_ratings, store_ratings, undo_import
from ratings.layouts.layout import Choices
from ratings.lists import rating_rows, readers_of, with_totals
from ratings.models import Rating, RatingCount
from ratings.votes import physician_votes
from tests.ratings.rating_files import GRADED, GRADES, graded_study, problem, ratings, read
from tests.support.real_data import real_data

THREE = {"truth": GRADED, "labels": GRADES}
VOTES = "case,mild,moderate,severe\na1,3,1,0\na2,0,2,2\na3,1,1,2\n"
TALLIES = [
    ("a1", "", {"mild": 3, "moderate": 1}),
    ("a2", "", {"moderate": 2, "severe": 2}),
    ("a3", "", {"mild": 1, "moderate": 1, "severe": 2}),
]
ANN = "case,Ann\na1,moderate\na2,severe\na3,mild\n"  # wrong every time, and among `VOTES`


@pytest.mark.parametrize(
    "text",
    [
        VOTES,
        "Severe;Case;MILD;Moderate\n;a1;3;1\n2;a2;;2\n2;a3;1;1",
        "case,mild votes,moderate votes,severe votes\na1,3,1,0\na2,0,2,2\na3,1,1,2",
        "case,truth,readers,wrong,positive,mild,moderate,severe,moderate %\n"
        "a1,mild,5,1,1,3,1,0,25\na2,moderate,4,2,4,0,2,2,50\na3,severe,4,2,3,1,1,2,25",
    ],
)
def test_a_column_of_votes_for_each_class(text):
    findings = read(text, **THREE)
    assert (findings.problems, findings.tallies) == ([], TALLIES)


def test_classes_that_go_by_numbers():
    numbered = {"truth": {"a1": "1", "a2": "2"}, "labels": {"1": False, "2": True, "3": True}}
    assert read("case,1,2,3\na1,4,1,0\na2,0,3,2", **numbered).tallies == [
        ("a1", "", {"1": 4, "2": 1}),
        ("a2", "", {"2": 3, "3": 2}),
    ]
    assert ratings("case,Ann,Bob\na1,1,3\na2,2,2", **numbered)["a1", "Bob"] == "3"


@pytest.mark.parametrize(
    "text",
    [
        "case,expertise,mild,moderate,severe\na1,expert,2,0,1\na1,novice,1,2,0",
        "case,experts mild,experts moderate,experts severe,"
        "novices mild,Moderate (novices),non-experts: severe\na1,2,0,1,1,2,0",
    ],
)
def test_votes_by_expertise(text):
    assert read(text, **THREE).tallies == [
        ("a1", "expert", {"mild": 2, "severe": 1}),
        ("a1", "non_expert", {"mild": 1, "moderate": 2}),
    ]


def test_a_class_that_nobody_chose_needs_no_column_beside_a_total():
    assert read("case,n,mild,moderate\na1,4,3,1", **THREE).tallies == TALLIES[:1]


@pytest.mark.parametrize(
    ("text", "choices", "message"),
    [
        ("case,readers,wrong\na1,4,1", {}, "ambiguous with 3 classes: column C “wrong” does not"),
        ("case,readers,positive\na1,4,1", {}, "ambiguous with 3 classes: column C “positive”"),
        ("case,positive,negative\na1,4,1", {}, "votes for “moderate”, “severe”"),
        ("case,Wrong (of 7)\na1,1", {}, "ambiguous with 3 classes"),
        ("case,severe (of 7)\na1,1", {}, "no column holds the votes for “mild”, “moderate”"),
        ("case,mild,moderate,sever\na1,3,1,1", {}, '--column "sever=votes:severe"'),
        ("case,n,mild,moderate\na1,5,3,1", {}, "1 short of the readers.* for “severe”"),
        ("case,n,mild,moderate,severe\na1,3,3,1,0", {}, "do not add up"),
        ("case,reader,correct\na1,Ann,1\na2,Ann,0", {}, "ambiguous with 3 classes.* in row 3"),
        ("case,Ann\na1,x", {"values": {"x": "wrong"}}, "wrong answer is ambiguous"),
        ("case,Ann\na1,10\na2,80", {"threshold": 50}, "2 classes are positive.*: “80” .row 3"),
        (
            "case,Ann\na1,1\na2,2\na3,3",
            {},
            "“mild”, “moderate”, “severe”, a subtype, or skip it. -",
        ),
    ],
)
def test_what_names_no_single_class_is_refused(text, choices, message):
    assert re.search(message, problem(text, **THREE, **choices))


@pytest.mark.parametrize("positive", [True, False])
def test_two_classes_on_one_side_take_counts_of_errors_but_not_of_positives(positive):
    two = {"truth": {"a1": "mild"}, "labels": {"mild": positive, "severe": positive}}
    assert read("case,n,wrong\na1,4,1", **two).tallies == [("a1", "", {"mild": 3, "severe": 1})]
    assert "name no single class" in problem("case,n,positive\na1,4,1", **two)
    assert "name no single class" in problem("case,Ann\na1,80", **two, threshold=50)


def test_nine_classes_can_be_coded():
    labels = {f"class {letter}": False for letter in "ABCDEFGHI"}
    nine = {"truth": {f"a{n}": label for n, label in enumerate(labels, 1)}, "labels": labels}
    text = "case,Ann,Bob\n" + "".join(f"a{n},{n},{n % 9 + 1}\n" for n in range(1, 10))
    assert problem(text, **nine).startswith("Not a diagnosis")
    given = ratings(text, **nine, values={str(n): label for n, label in enumerate(labels, 1)})
    assert (len(given), given["a9", "Ann"], given["a9", "Bob"]) == (18, "class I", "class A")


@pytest.mark.parametrize(
    ("truths", "disagreement"),
    [("011", ""), ("123", ""), ("111", "(positive, not mild)"), ("001", "(mild, not moderate)")],
)
def test_imrmc_truth_says_only_whether_a_case_is_positive(truths, disagreement):
    lines = [f"-1,{case},truth,{truth}" for case, truth in zip(GRADED, truths, strict=True)]
    text = "\n".join(["BEGIN DATA:", *lines, "Ann,a1,m,1", "Ann,a2,m,3", "Ann,a3,m,2"])
    findings = read(text, **THREE, values=dict(zip("123", GRADES, strict=True)))
    assert [entry.diagnosis.label for entry in findings.entries] == ["mild", "severe", "moderate"]
    notice = "".join(notice for notice in findings.notices if "disagrees" in notice)
    assert disagreement in notice if disagreement else not notice


@pytest.fixture
def collection(instructor):
    return graded_study(owner=instructor)


def bring(collection, text, **choices):
    return import_ratings(collection, text.encode(), "study.csv", Choices(**choices))


def votes(collection):
    cases, labels = collection.cases.in_bulk(), collection.labels.in_bulk()
    return [
        (cases[v.case_id].name, v.expertise, {labels[pk].name: n for pk, n in v.by_label.items()})
        for v in physician_votes(list(cases))
    ]


def test_one_positive_class_taken_for_another_is_wrong(collection):
    bring(collection, "case,Ann\na1,mild\na2,severe\na3,moderate")
    (reader,) = with_totals(readers_of(collection))
    assert (reader.count, reader.wrong) == (3, 2)


def test_counts_that_differ_only_among_positive_classes_replace_and_undo(collection):
    bring(collection, VOTES)
    assert bring(collection, VOTES) is None
    second = bring(collection, VOTES.replace("a2,0,2,2", "a2,0,4,0"))
    assert votes(collection)[1] == ("a2", "", {"moderate": 4})
    undo_import(second)
    assert votes(collection) == TALLIES


@pytest.mark.parametrize("order", [1, -1])
def test_a_named_reader_is_taken_off_the_classes_that_they_chose(collection, order):
    for text in (VOTES, ANN)[::order]:
        bring(collection, text)
    assert (votes(collection), Rating.objects.count()) == (TALLIES, 3)


def test_a_reader_who_chose_a_class_that_no_counted_one_did_is_another(collection):
    bring(collection, VOTES)
    bring(collection, ANN.replace("a1,moderate", "a1,severe"))
    assert votes(collection)[0] == ("a1", "", {"mild": 3, "moderate": 1, "severe": 1})


def test_votes_stay_with_a_class_that_is_renamed_or_made_negative(collection):
    bring(collection, VOTES)
    collection.labels.filter(name="moderate").update(name="middling", positive=False, position=9)
    assert votes(collection)[1] == ("a2", "", {"middling": 2, "severe": 2})
    assert bring(collection, VOTES.replace("moderate", "middling")) is None


@pytest.mark.parametrize("text", [VOTES, ANN])
def test_a_file_may_go_on_using_a_former_name(collection, text):
    bring(collection, text)
    rename_classes(collection, {collection.labels.get(name="moderate").pk: "middling"})
    assert bring(collection, text) is None


def test_a_present_name_wins_over_a_former_one_and_subtypes_have_them_too(collection):
    mild, moderate, severe = collection.labels.all()
    rename_classes(collection, {mild.pk: "moderate", moderate.pk: "mild"})
    subtype = severe.subtypes.create(name="ulcerd")
    rename_subtypes(severe, {subtype.pk: "ulcerated"})
    bring(collection, "case,Ann\na1,moderate\na2,mild\na3,ulcerd\n")
    assert list(Rating.objects.order_by("case__name").values_list("label", "subtype")) == [
        (mild.pk, None),
        (moderate.pk, None),
        (severe.pk, subtype.pk),
    ]


def test_a_preview_is_not_stored_after_its_class_was_renamed(collection):
    preview = preview_ratings(collection, rating_tables(collection, VOTES.encode(), "a"), Choices())
    collection.labels.filter(name="mild").update(name="slight")
    with pytest.raises(Conflict):
        store_ratings(collection, preview)


@pytest.mark.parametrize(
    "text", ["case,Ann\na1,other", "case,mild,moderate,severe,other\na1,1,0,0,1"]
)
def test_a_class_that_was_chosen_is_in_use_even_in_a_replaced_row(collection, text):
    other = Label.objects.create(collection=collection, name="other", positive=False, position=3)
    bring(collection, text)
    bring(collection, text.replace("a1,other", "a1,mild").replace("0,1", "1,0"))
    assert "other" not in votes(collection)[0][2]
    with pytest.raises(RestrictedError):
        other.delete()
    erase_collection(collection)
    assert not (Label.objects.exists() or RatingCount.with_replaced.exists())


def test_classes_may_share_the_name_of_a_subtype(collection):
    for label in collection.labels.all():
        Subtype.objects.create(label=label, name="flat")
    bring(collection, "case,reader,diagnosis,subtype\na1,Ann,mild,flat\na2,Ann,severe,Flat")
    given = Rating.objects.values_list("subtype__label__name", "subtype__name")
    assert sorted(given) == [("mild", "flat"), ("severe", "flat")]
    assert bring(collection, "".join(csv_lines(rating_rows(collection)))) is None


def test_many_errors_are_worse_than_guessing_only_below_chance(collection):
    def notice(row):
        text = f"case,mild,moderate,severe\na1,{row}".encode()
        tables = rating_tables(collection, text, "votes.csv")
        return preview_ratings(collection, tables, Choices()).findings.notices[0]

    assert notice("4,3,3").startswith("60% of the ratings are wrong. Check")
    assert notice("2,4,4").startswith("80% of the ratings are wrong, which is worse than guessing")


def test_the_page_shows_a_confusion_matrix_and_imports(client_of, instructor, collection):
    client, file = client_of(instructor), SimpleUploadedFile("votes.csv", VOTES.encode())
    url = client.post(reverse("ratings:ratings", args=[collection.pk]), {"file": file}).url
    assert "The commonest error: moderate called severe, 2 of 4." in client.get(url).text
    client.post(url, {"confirm": ""})
    assert votes(collection) == TALLIES


def test_a_waiting_file_asks_again_about_a_class_that_was_renamed(
    client_of, instructor, collection
):
    client, file = client_of(instructor), SimpleUploadedFile("codes.csv", b"case,Ann\na1,1")
    url = client.post(reverse("ratings:ratings", args=[collection.pk]), {"file": file}).url
    ((*_, field),) = client.get(url).context["form"].values
    assert "The reader was wrong" not in str(field)
    assert "Import 1 rating" in client.post(url, {field.name: "=mild"}, follow=True).text
    collection.labels.filter(name="mild").update(name="slight")
    assert "Not a diagnosis of this collection: “1”" in client.get(url).text
    assert "Import 1 rating" in client.post(url, {field.name: "=slight"}, follow=True).text


@pytest.fixture
def import_cases(monkeypatch):
    """Run the command, but not the rebuild that follows it."""
    module = "cases.management.commands.import_cases"
    monkeypatch.setattr(f"{module}.wait_for_rebuild", lambda rebuild: None)

    def run(*arguments):
        call_command(
            "import_cases", "real", *map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO()
        )
        return Collection.objects.get(name="real")

    return run


def wrong_votes(collection):
    truth = dict(collection.cases.values_list("pk", "label"))
    summed = physician_votes(collection.cases.all())
    total = sum(each.readers for each in summed)
    return total, total - sum(each.by_label.get(truth[each.case_id], 0) for each in summed)


@pytest.mark.django_db
def test_polyps_with_their_subtypes_as_classes(import_cases, command):
    path = real_data("polyps/cases.csv")
    classes = "--class hyperplasic --class serrated --class adenoma"
    positives = "--positive serrated --positive adenoma"
    features = real_data("polyps/features.csv")
    collection = import_cases(path, "--features", features, *f"{classes} {positives}".split())
    assert command(collection, real_data("polyps/ratings-subtypes.csv")) == (532, 202, 7)
    assert wrong_votes(collection) == (532, 202)
    assert sum(reader.wrong for reader in with_totals(readers_of(collection))) == 202
    with pytest.raises(Refusal, match="ambiguous with 3 classes"):
        command(collection, real_data("reader-tables/polyps-counts.csv"))


def test_animals_by_the_command_and_the_api(command, client_of, instructor):
    rows = read_manifest(real_data("animals/cases.csv").read_bytes(), "cases.csv")
    labels = dict.fromkeys(sorted({row.diagnosis for row in rows}), False)
    collection = graded_study({row.case: row.diagnosis for row in rows}, labels, owner=instructor)
    path = real_data("animals/votes.csv")
    file = SimpleUploadedFile(path.name, path.read_bytes())
    url = f"/api/v1/collections/{collection.pk}/rating-uploads/"
    preview = client_of(instructor).post(url, {"file": file}).json()
    assert (preview["count"], preview["wrong"], preview["problems"]) == (50_564, 2_456, [])
    assert command(collection, path)[:2] == wrong_votes(collection) == (50_564, 2_456)

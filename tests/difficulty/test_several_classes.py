import io

import pytest
from django.core.management import call_command
from django.urls import reverse

from difficulty.dashboard.exhibits import EXHIBITS
from difficulty.fitting import recalibrate
from difficulty.lists import evaluation
from ratings.importing.storing import import_ratings
from tests.difficulty.studies import class_study, rows_of
from tests.difficulty.test_dashboard import table
from tests.support.factories import run_jobs

pytestmark = pytest.mark.django_db

VOTES = [[32, 0, 8], [8, 32, 0], [0, 8, 32]]


@pytest.fixture
def get(client_of, admin):
    client = client_of(admin)
    return lambda route, *args, **query: client.get(
        reverse(f"difficulty:{route}", args=args), query
    )


def printed(collection):
    output = io.StringIO()
    call_command("evaluate", collection.name, stdout=output)
    return output.getvalue()


def test_readers_are_graded_by_class_and_their_sensitivity_by_side():
    collection = class_study()
    report = evaluation(collection)
    panel = report["difficulty"]["all"]
    assert report["classes"][2] == {"name": "cancer", "positive": True}
    assert (panel["confusion"], panel["ratings"]["wrong"]) == (VOTES, 24)
    assert panel["performance"]["sensitivity"]["value"] == 72 / 80
    assert [sum(row) for row in report["retrieval"]["confusion"]] == [8, 8, 8]
    assert rows_of(collection)["case-02"].ratings_wrong == 4  # a cancer called an adenoma
    assert ["3", "cancer", "0", "8", "32"] in map(str.split, printed(collection).splitlines())


def test_counts_join_the_named_readers_and_recalibration_agrees_with_the_fit():
    collection = class_study()
    import_ratings(collection, b"case,cancer,benign,adenoma\ncase-05,9,1,2\n", "counts.csv")
    run_jobs()
    assert evaluation(collection)["difficulty"]["all"]["confusion"][2] == [1, 10, 41]
    before = {name: row.difficulty for name, row in rows_of(collection).items()}
    recalibrate(collection, [])
    assert {name: row.difficulty for name, row in rows_of(collection).items()} == before


def test_every_figure_tells_the_classes_apart(get):
    collection = class_study()
    page = get("dashboard", collection.pk, readers="expert").text
    assert "benign called cancer, 4 of 24" in page
    for name in EXHIBITS.keys() - {"trainees", "trainees_within_class"}:  # none has answered
        assert f"{name}.svg?readers=expert" in page
        assert get("figure", collection.pk, name).status_code == 200
    for name in ("scatter", "difficulty_histogram", "within_class", "confusion"):
        named = {row["diagnosis"] for row in table(get("figure_data", collection.pk, name))}
        assert named - {"All, pooled"} == {"benign", "adenoma", "cancer"}
    shown = get("case", rows_of(collection)["case-02"].case_id)
    assert [votes for _, votes in shown.context["votes_by_label"]] == [[0, 0], [2, 2], [1, 0]]
    assert shown.context["confusion"].counts == VOTES


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.parametrize("positive", [(), ("benign", "adenoma", "cancer")], ids=["none", "all"])
def test_what_needs_a_split_is_left_out_with_a_note(get, positive):
    collection = class_study(positive=positive)
    report, rows = evaluation(collection), rows_of(collection)
    assert {row.beta for row in rows.values()} == {None}
    assert [report["retrieval"][key] for key in ("sensitivity", "specificity", "auc")] == [None] * 3
    page = get("dashboard", collection.pk).text
    assert "β are left out" in page
    assert "Sensitivity<" not in page
    assert "β are left out" in printed(collection)
    assert "its β" not in get("case", rows["case-00"].case_id).text


@pytest.mark.usefixtures("rough_charts")
def test_a_report_follows_renaming_and_outlives_other_changes_to_the_classes(get):
    collection = class_study()
    collection.labels.filter(name="cancer").update(name="carcinoma", position=0, positive=False)
    added = collection.labels.create(name="inflamed", position=1, positive=False)
    collection.cases.filter(name="case-00").update(label=added)
    assert evaluation(collection)["classes"][2] == {"name": "carcinoma", "positive": True}
    assert get("dashboard", collection.pk).context["study"].confusion.counts == VOTES
    assert table(get("figure_data", collection.pk, "scatter"))[0]["diagnosis"] == "inflamed"
    recalibrate(collection, [])
    assert rows_of(collection)["case-00"].ratings_wrong == 5

import csv
import io
import re
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from difficulty.dashboard import charts
from difficulty.dashboard.exhibits import EXHIBITS
from difficulty.dashboard.study import histogram
from difficulty.fitting import recalibrate
from difficulty.lists import evaluation
from jobs.models import Job, State
from ratings.importing.storing import import_ratings
from tests.difficulty.studies import rate, rows_of, simulated_answers, study_collection
from tests.support.factories import make_collection, make_user, rebuild, run_jobs

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]


@pytest.fixture
def get(client_of, admin):
    client = client_of(admin)
    return lambda route, *args, **query: client.get(
        reverse(f"difficulty:{route}", args=args), query
    )


def table(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_every_figure_downloads_with_its_data_and_says_it_is_synthetic(get):
    collection = study_collection(synthetic=True)
    recalibrate(collection, simulated_answers(collection))
    page = get("dashboard", collection.pk, readers="expert").text
    for name in EXHIBITS.keys() - {"confusion"}:
        assert f"{name}.svg?readers=expert" in page
        figure = get("figure", collection.pk, name, readers="expert")
        assert "simulated" in "".join(ElementTree.fromstring(figure.content).itertext())
        data = get("figure_data", collection.pk, name, readers="expert")
        assert table(data)
        assert "synthetic" in data["Content-Disposition"]
    assert get("figure", collection.pk, "nothing").status_code == 404
    assert get("figure", collection.pk, "confusion").status_code == 404  # of two classes


def test_the_data_are_those_of_the_chosen_readers(get):
    collection = study_collection(rated=20)
    experts = evaluation(collection)["difficulty"]["expert"]["ratings"]

    def total(name, column):
        rows = table(get("figure_data", collection.pk, name, readers="expert"))
        return sum(int(row[column]) for row in rows)

    assert total("scatter", "ratings") == total("calibration", "ratings") == 60
    assert total("scatter", "wrong") == total("calibration", "wrong") == experts["wrong"]
    assert total("joint_histogram", "cases") == 20
    assert total("difficulty_histogram", "cases") == 24
    assert total("readers", "cases") == 60


@pytest.mark.usefixtures("rough_charts")
def test_the_sentence_gives_the_correlation_of_the_chosen_readers(get):
    collection = study_collection()
    report = evaluation(collection)
    assert report["trust"]["sentence"] in get("dashboard", collection.pk).text
    figures = {name: f"r = {row['predictor_r']:.2f}" for name, row in report["difficulty"].items()}
    assert len(set(figures.values())) == 3
    for name in ("expert", "non_expert"):
        page = get("dashboard", collection.pk, readers=name).text
        assert re.findall(r"r = \S+", page) == [figures[name]]
        assert report["trust"]["sentence"] not in page


@pytest.mark.usefixtures("rough_charts")
def test_ratings_that_are_not_yet_analysed_are_not_denied(get):
    collection = study_collection(8, rated=0)

    def page(**query):
        return get("dashboard", collection.pk, **query).text

    assert "No ratings yet" in page()
    import_ratings(collection, b"case,reader,diagnosis\ncase-00,Ada,benign\n", "first.csv")
    assert "The ratings are being analysed" in page()
    assert not re.search("No ratings yet|no reader has rated", page())
    assert "Not counted yet" in get("case", collection.cases.get(name="case-00").pk).text
    Job.objects.unfinished().update(state=State.FAILED)
    assert "The ratings are not in this analysis" in page()
    Job.objects.all().delete()
    rebuild(collection)
    assert "before the latest change" not in page()
    experts = b"case,reader,expertise,diagnosis\ncase-01,Ben,expert,benign\n"
    import_ratings(collection, experts, "second.csv")
    assert "before the latest change" in page()
    assert "Experts have no ratings in this analysis" in page(readers="expert")


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.parametrize("rated", [8, 20])
def test_a_correlation_on_a_few_cases_is_not_offered_as_a_finding(get, rated):
    collection = study_collection(rated=rated)
    page = get("dashboard", collection.pk, readers="expert").text
    assert ("too few cases or errors to go by" in page) == (rated == 8)
    assert ("correlation with their errors is r =" in page) == (rated == 20)


def test_points_link_to_their_cases_and_a_crowd_is_sampled(get, monkeypatch):
    collection = study_collection(rated=20)

    def links():
        page = get("dashboard", collection.pk).text
        return page, set(re.findall(r'href="(/cases/\d+/difficulty/)"', page))

    assert links()[1] == {r.get_absolute_url() for r in rows_of(collection).values() if r.ratings}
    monkeypatch.setattr(charts, "MOST_POINTS", 5)
    page, sampled = links()
    assert len(sampled) == 5
    assert "a random 5 of 20 cases" in page


@pytest.mark.parametrize("ratings", ["none", "counts", "erased"])
def test_scant_ratings_break_no_page_or_figure(get, ratings):
    collection = study_collection(8, rated=0)
    if ratings == "erased":
        rate(collection, ["case-00,Ada,,benign"])
        collection.cases.all().delete()
    elif ratings == "counts":
        import_ratings(collection, b"case,benign,neoplastic\ncase-00,1,4\ncase-05,3,0\n", "c.csv")
        run_jobs()
    assert "uncalibrated" in get("dashboard", collection.pk, readers="expert").text
    for name in EXHIBITS.keys() - {"confusion", "trainees", "trainees_within_class"}:
        assert get("figure", collection.pk, name).status_code == 200
        assert get("figure_data", collection.pk, name).status_code == 200


def test_pages_explain_that_nothing_is_analysed_yet(get, client_of, admin):
    collection = make_collection(1)
    assert "Nothing to show yet" in get("dashboard", collection.pk).text
    assert "No difficulties yet" in get("cases", collection.pk).text
    assert "not been analysed" in get("case", collection.cases.get().pk).text
    assert client_of(admin).get(f"/api/v1/collections/{collection.pk}/report/").status_code == 409


def test_names_stay_text(get):
    collection = study_collection(8)
    name = "=<script>$\\frac{$&"
    collection.cases.filter(name="case-00").update(name=name)
    collection.labels.filter(positive=True).update(name=f"_{name}")
    assert "<script>" not in get("dashboard", collection.pk).text
    figure = ElementTree.fromstring(get("figure", collection.pk, "scatter").content)
    assert f"_{name}" in figure.itertext()
    assert any(text.startswith(f"{name}: predicted") for text in figure.itertext())
    assert table(get("figure_data", collection.pk, "scatter"))[0]["case"] == f"'{name}"


def test_a_share_on_the_edge_of_a_bin_goes_above_it():
    assert histogram([wrong / 10 for wrong in range(11)]).tolist() == [1] * 9 + [2]


def test_the_lists_of_cases(get, client_of, admin):
    collection = study_collection(rated=20)
    rows = rows_of(collection)

    def listed(**query):
        return [row.case.name for row in get("cases", collection.pk, **query).context["page"]]

    assert listed() == sorted(rows, key=lambda name: -rows[name].difficulty)
    assert listed(show="easiest") == listed()[::-1]
    assert listed(show="to_rate") == sorted(rows, key=lambda name: -rows[name].rating_value)
    assert sorted(listed(show="nonsense", q="patient-5\0")) == [f"case-2{n}" for n in range(4)]
    contradicted = {name for name, row in rows.items() if row.expert_wrong >= 2}  # of three
    assert set(listed(show="contradicted")) == contradicted != set()
    assert "contradict the reference" in get("case", rows[min(contradicted)].case_id).text

    api = f"/api/v1/collections/{collection.pk}/difficulties/"
    results = client_of(admin).get(api, {"show": "contradicted"}).json()["results"]
    assert [row["case"] for row in results] == listed(show="contradicted")
    assert client_of(admin).get(api, {"show": "nonsense"}).status_code == 400


@pytest.mark.usefixtures("rough_charts")
def test_queries_do_not_grow_with_the_cases(get):
    def queries(collection):
        with CaptureQueriesContext(connection) as captured:
            get("dashboard", collection.pk), get("cases", collection.pk)
            get("case", collection.cases.get(name="case-00").pk)
        return len(captured)

    assert queries(study_collection(8)) == queries(study_collection(24))


@pytest.mark.usefixtures("rough_charts")
def test_only_those_who_manage_the_collection_get_in(client, client_of, trainee, instructor, admin):
    collection = study_collection(8, owner=instructor)
    paths = [
        *(reverse(f"difficulty:{name}", args=[collection.pk]) for name in ("dashboard", "cases")),
        reverse("difficulty:figure", args=[collection.pk, "scatter"]),
        reverse("difficulty:figure_data", args=[collection.pk, "scatter"]),
        reverse("difficulty:case", args=[collection.cases.first().pk]),
        f"/api/v1/collections/{collection.pk}/report/",
        f"/api/v1/collections/{collection.pk}/difficulties/",
    ]
    for user, status in [
        (trainee, 403),
        (make_user("instructor"), 404),
        (instructor, 200),
        (admin, 200),
    ]:
        assert {client_of(user).get(path).status_code for path in paths} == {status}
    assert {client.get(path).status_code for path in paths} == {302, 401}

import csv
from xml.etree import ElementTree

import pytest
from django.test import Client
from django.urls import reverse
from playwright.sync_api import expect

from retrieval.evaluation import retrieval_figures
from retrieval.lookup import live_index
from tests.difficulty.studies import class_study
from tests.retrieval.comparison.comparisons import compare, feature_collection
from tests.retrieval.indexes import reindex
from tests.support.browser import assert_accessible, both_sizes
from tests.support.factories import make_collection, make_user, run_jobs

pytestmark = pytest.mark.django_db


def page_url(collection, file=""):
    return reverse("retrieval:comparison", args=[collection.pk]) + file


def rows_of(response):
    return list(csv.reader(response.content.decode("utf-8-sig").splitlines()))


@pytest.mark.usefixtures("rough_charts")
def test_only_those_who_manage_the_collection_get_in(client_of, trainee, instructor):
    collection = feature_collection(owner=instructor)
    compare(collection)
    api = reverse("api_comparison", args=[collection.pk])
    routes = [("get", page_url(collection, file)) for file in ("", "roc.svg", "methods.csv")]
    routes += [("post", page_url(collection)), ("get", api), ("post", api)]
    for client, statuses in (
        (Client(), [302, 302, 302, 302, 401, 401]),
        (client_of(trainee), [403] * 6),
        (client_of(make_user("instructor")), [404] * 6),
        (client_of(instructor), [200, 200, 200, 302, 200, 202]),
    ):
        assert [getattr(client, verb)(url).status_code for verb, url in routes] == statuses


def test_the_api_runs_a_comparison(client_of, admin):
    client, url = client_of(admin), reverse("api_comparison", args=[feature_collection().pk])
    assert client.get(url).status_code == 404
    job = client.post(url).json()["job"]
    assert client.post(url).json()["job"] == job
    run_jobs()
    assert client.get(f"/api/v1/jobs/{job}/").json()["state"] == "done"
    assert client.get(url).json()["methods"][0]["accuracy"] == 1


def test_subtypes_are_confused_only_within_their_class():
    subtypes = retrieval_figures(live_index(feature_collection()))["subtypes"]
    assert subtypes["names"] == ["plain", "tubular", "villous"]
    assert [row[0] for row in subtypes["confusion"]] == [4, 0, 0]
    assert [sum(row) for row in subtypes["confusion"]] == [4, 4, 4]
    assert subtypes["commonest_share"] == pytest.approx(1 / 3)


def test_figures_download_and_names_stay_text(client_of, admin):
    collection = feature_collection(subtypes=("=1+1", "<script>", "villous"))
    compare(collection)
    client = client_of(admin)
    assert "&lt;script&gt;" in client.get(page_url(collection)).text
    for file in ("vote.svg", "accuracy.svg", "roc.svg"):
        assert ElementTree.fromstring(client.get(page_url(collection, file)).text).tag[-3:] == "svg"
    plotted = client.get(page_url(collection, "roc.svg?plot=features-fisher")).text
    assert "Fisher" in plotted
    assert "selected" not in plotted

    tables = {
        name: rows_of(client.get(page_url(collection, f"{name}.csv")))
        for name in ("vote", "subtypes", "methods", "accuracy", "roc")
    }
    assert tables["subtypes"][1] == ["'=1+1", "4", "0", "0"]
    assert tables["methods"][1][:3] == ["features", "case", "12"]
    assert len(tables["accuracy"]) == 1 + 3 * 20
    assert [float(rate) for rate in tables["vote"][-1][2:]] == [1, 0]
    assert tables["roc"][1][1:] == tables["vote"][1][1:]
    for file in ("other.csv", "methods.svg", "roc.csv?unit=subsequence", "roc.svg?unit=%00"):
        assert client.get(page_url(collection, file)).status_code == 404


def test_collections_too_small_to_evaluate_say_so(client_of, admin):
    client = client_of(admin)
    for collection, words in (
        (make_collection(), "No similar cases yet"),
        (feature_collection(1), "A second patient is needed"),
    ):
        assert words in client.get(page_url(collection)).text
        assert client.post(page_url(collection)).status_code == 400
        for file in ("vote.svg", "subtypes.csv", "accuracy.svg", "methods.csv"):
            assert client.get(page_url(collection, file)).status_code == 404


def test_a_comparison_of_one_class_is_not_offered_and_is_refused(client_of, admin):
    collection, client = feature_collection(), client_of(admin)
    collection.cases.filter(label__positive=False).delete()
    reindex(collection)
    page = client.get(page_url(collection)).text
    assert "these are all of one" in page
    assert "Compare methods" not in page
    refused = client.post(reverse("api_comparison", args=[collection.pk]))
    assert (refused.status_code, "two diagnoses" in refused.text) == (400, True)


@pytest.mark.usefixtures("rough_charts")
def test_classes_with_no_split_get_matrices_in_place_of_curves(client_of, admin):
    collection, client = class_study(positive=()), client_of(admin)
    compare(collection)
    collection.labels.filter(name="cancer").update(name="carcinoma")
    page = client.get(page_url(collection)).text
    assert "ROC curves and β are left out" in page
    assert "<dt>Sensitivity" not in page
    assert "AUC" not in page
    assert page.count("Called</span> carcinoma") == 4  # the index, and three methods
    index, methods = (
        rows_of(client.get(page_url(collection, f"{name}.csv")))[1:]
        for name in ("classes", "confusions")
    )
    assert [count for row in index for count in row[1:]] == [row[3] for row in methods[:9]]
    assert methods[8][:3] == ["features", "carcinoma", "carcinoma"]
    for file in ("vote.svg", "roc.svg"):
        assert client.get(page_url(collection, file)).status_code == 404


@both_sizes
@pytest.mark.django_db(transaction=True)
def test_an_instructor_compares_methods(open_page, instructor, device):
    page = open_page(instructor, device)
    page.goto(page_url(feature_collection()))
    page.get_by_role("button", name="Compare methods").click()
    expect(page.get_by_role("progressbar", name="Comparing retrieval methods")).to_be_visible()
    run_jobs()
    page.get_by_role("link", name="Reload this page").click()

    chart = page.get_by_role("group", name="ROC curves of the retrieval methods")
    expect(chart).to_contain_text("Fisher")
    page.get_by_label("Fisher weights").uncheck()
    page.get_by_role("button", name="Plot the ticked methods").click()
    expect(chart).not_to_contain_text("Fisher")
    assert_accessible(page)

    page.set_viewport_size({"width": 390, "height": 720})
    expect(page.locator("[data-label=Accuracy]").first).to_be_visible()
    assert page.get_by_role("columnheader", name="McNemar").first.bounding_box()["width"] > 100
    assert_accessible(page)

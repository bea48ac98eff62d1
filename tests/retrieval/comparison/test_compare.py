import numpy as np
import pytest
from django.core.management import call_command

from common.errors import Refusal
from jobs.models import Job
from jobs.running import run_next
from retrieval.comparison import features, stages
from retrieval.comparison.methods.catalogue import CASE_METHODS, SUBSEQUENCE_METHODS
from retrieval.comparison.reports import comparison_report
from retrieval.evaluation import retrieval_figures
from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.retrieval.comparison.comparisons import compare, feature_collection
from tests.retrieval.indexes import reindex
from tests.support.factories import make_collection, run_jobs

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]

OPTIONS = {
    "dense-sift": {},
    "dense-sift-fisher": {"word_weighting": "fisher"},
    "dense-sift-selection": {"word_weighting": "selection"},
    "dense-sift-outlier-removal": {"outlier_removal": True},
    "dense-sift-two-scales": {"second_radius": 32},
    "dense-sift-two-scales-fisher": {"second_radius": 32, "word_weighting": "fisher"},
}
BASELINES = {"sparse-sift", "haralick", "textons", "nbnn"}


@pytest.fixture(autouse=True)
def without_pytorch(monkeypatch):
    monkeypatch.setattr(stages, "has_dinov2", lambda: False)


def indexed(cases):
    collection = make_collection(cases)
    reindex(collection)
    return collection


def test_each_variant_scores_what_the_index_scores_with_that_setting():
    collection = indexed(16)
    methods = compare(collection)["methods"]
    assert set(methods) == {*OPTIONS, *BASELINES}
    assert all(methods[name]["auc"] > 0.7 for name in ("haralick", "textons", "nbnn"))
    plain = {"word_weighting": "none", "outlier_removal": False, "second_radius": 0}
    for name, settings in OPTIONS.items():
        figures = retrieval_figures(reindex(collection, **plain | settings))
        for figure in ("accuracy", "sensitivity", "specificity", "auc"):
            assert methods[name][figure] == figures[figure], name
        assert methods[name]["accuracy_by_k"][4] == figures["accuracy"]


def test_clips_add_the_video_variants_and_sub_sequences():
    collection = make_collection(4)
    make_clip_case(collection, "two-runs", sweep(straight(6)) + sweep(straight(9), seed=1))
    make_clip_case(collection, "never-steady", [sweep(straight(1), seed)[0] for seed in range(3)])
    reindex(collection)
    methods = compare(collection)["methods"]
    expected = {name for name in CASE_METHODS if not name.startswith(("features", "dinov2"))}
    assert set(methods) == expected | set(SUBSEQUENCE_METHODS)
    assert {methods[name]["queries"] for name in expected} == {6}
    assert {methods[name]["queries"] for name in SUBSEQUENCE_METHODS} == {7}
    assert methods["nbnn-weighted-subsequences"]["reference"] == "dense-sift-subsequences"


def test_supplied_features_are_compared_with_their_options(capsys):
    collection = feature_collection()
    assert list(compare(collection)["methods"]) == [
        "features",
        "features-fisher",
        "features-selection",
    ]
    call_command("compare", collection.name)
    first_row = capsys.readouterr().out.splitlines()[1].split()
    assert first_row == ["features", "1.000", "1.000", "1.000", "1.000", "reference"]


def test_the_result_is_kept_until_the_index_changes_and_features_beyond_that():
    collection = indexed(4)
    first = compare(collection)
    assert compare(collection) == first

    collection.cases.filter(name="case-000").update(label=collection.labels.get(positive=True))
    reindex(collection)
    assert not comparison_report(collection).up_to_date
    Job.objects.all().delete()
    assert compare(collection)["up_to_date"]
    assert not Job.objects.filter(kind="compare_cases").exists()
    assert collection.comparisons.count() == 1


def test_features_of_earlier_settings_are_deleted():
    collection = indexed(4)
    compare(collection)
    folder = collection.cases.first().lead.folder
    before = set(folder.glob("*.npz"))
    reindex(collection, radius=12)
    compare(collection)
    assert len(set(folder.glob("*.npz")) - before) == len(set(folder.glob("*.npz"))) == 3


def test_a_method_that_fails_is_named_and_the_others_stay(monkeypatch):
    def crash(*arguments):
        raise Refusal("The file crashed the decoder.")

    collection = indexed(4)
    with monkeypatch.context() as patch:
        patch.setattr(features, "isolated", crash)
        report = compare(collection)
    assert set(report["methods"]) == {*OPTIONS, "nbnn"}
    assert "Classifying by textons failed. case-000: The file crashed" in " ".join(
        report["omissions"]
    )
    assert set(compare(collection)["methods"]) == {*OPTIONS, *BASELINES}


def test_a_model_that_cannot_be_loaded_is_named_and_left_out(monkeypatch):
    def missing(*arguments):
        raise Refusal("The DINOv2 model could not be loaded.")

    monkeypatch.setattr(stages, "has_dinov2", lambda: True)
    monkeypatch.setattr(stages, "isolated", missing)
    report = compare(indexed(4))
    assert report["omissions"] == ["The DINOv2 model could not be loaded."]
    assert set(report["methods"]) == {*OPTIONS, *BASELINES}


def test_a_failed_comparison_leaves_the_last_one():
    collection = feature_collection()
    compare(collection)
    reindex(collection, vote_k=3)
    job = stages.request_comparison(collection)
    run_next()
    collection.cases.first().delete()
    run_jobs(allow_failure=True)
    job.refresh_from_db()
    assert "erased meanwhile" in job.error
    assert comparison_report(collection).k == 5


def test_too_few_cases_are_refused():
    with pytest.raises(Refusal, match="no index yet"):
        stages.request_comparison(make_collection())
    with pytest.raises(Refusal, match="at least two patients"):
        stages.request_comparison(feature_collection(1))


def test_three_classes_are_compared_by_class(capsys):
    collection = make_collection(12, classes=3)
    own = retrieval_figures(reindex(collection))
    report = compare(collection)
    assert [each["name"] for each in report["classes"]] == ["benign", "neoplastic", "cancer"]
    assert set(report["methods"]) == {*OPTIONS, *BASELINES}
    for method in report["methods"].values():
        matrix = np.array(method["confusion"])
        assert matrix.sum(axis=1).tolist() == [4, 4, 4]
        assert method["accuracy"] == matrix.trace() / 12
        assert method["sensitivity"] == matrix[1:, 1:].sum() / 8
    # The two positive classes have the same texture.
    assert report["methods"]["dense-sift"]["confusion"] == own["confusion"]
    assert own["accuracy"] < own["sensitivity"]
    call_command("compare", collection.name)
    assert "3 cancer" in capsys.readouterr().out

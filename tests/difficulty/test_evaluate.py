import io
import json

import numpy as np
import pytest
from django.core.management import call_command

from common.errors import Refusal
from difficulty.lists import case_rows
from tests.difficulty.studies import study_collection
from tests.support.factories import make_collection
from tests.support.real_data import real_data


def run(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


@pytest.mark.django_db(transaction=True)
@pytest.mark.one_database
def test_the_real_polyp_ratings():
    folder = real_data("polyps")
    features = "--features", folder / "features.csv"
    run("import_cases", "polyps", folder / "cases.csv", "--positive", "resection", *features)
    run("import_ratings", "polyps", folder / "ratings.csv")
    report = json.loads(run("evaluate", "polyps", "--json"))
    kappa = pytest.approx(0.436, abs=5e-4)
    assert report["ratings"] == {"count": 532, "wrong": 109, "readers": 7, "kappa": kappa}
    panels = report["difficulty"]
    assert [panels[name]["ratings"]["wrong"] for name in ("expert", "non_expert")] == [62, 47]
    assert panels["all"]["alpha_r"] == pytest.approx(0.456, abs=0.02)
    assert panels["all"]["paper_r"] == pytest.approx(0.40, abs=0.02)
    assert panels["all"]["class_only_r"] == pytest.approx(0.36, abs=0.02)
    assert panels["all"]["ceiling"] == pytest.approx(0.88, abs=0.01)
    assert panels["all"]["predictor_r"] >= 0.52


@pytest.mark.django_db(transaction=True)
@pytest.mark.one_database
def test_the_real_polyp_ratings_with_subtypes_as_classes(tmp_path):
    folder = real_data("polyps")
    manifest = tmp_path / "cases.csv"
    manifest.write_text(
        (folder / "cases.csv").read_text().replace("diagnosis,subtype", "x,diagnosis")
    )
    classes = [f"--class={name}" for name in ("hyperplasic", "serrated", "adenoma")]
    positive = "--positive=serrated", "--positive=adenoma"
    run(
        "import_cases",
        "polyps",
        manifest,
        *classes,
        *positive,
        "--features",
        folder / "features.csv",
    )
    run("import_ratings", "polyps", folder / "ratings-subtypes.csv")
    panel = json.loads(run("evaluate", "polyps", "--json"))["difficulty"]["all"]
    assert (panel["ratings"]["count"], panel["ratings"]["wrong"]) == (532, 202)
    matrix = np.array(panel["confusion"])
    assert matrix[0, 1:].sum() + matrix[1:, 0].sum() == 109  # on the wrong side
    assert panel["alpha_r"] == pytest.approx(0.12, abs=0.02)
    assert panel["within_class"]["both"]["alpha"]["pearson"]["value"] == pytest.approx(
        0.05, abs=0.02
    )


def test_predictor_r_is_that_of_the_exported_prediction(db):
    collection = study_collection(rated=20, synthetic=True)
    header, *rows = case_rows(collection)
    rated = [dict(zip(header, row, strict=True)) for row in rows[:20]]
    r = np.corrcoef([(row["predicted"], row["wrong"] / row["ratings"]) for row in rated], rowvar=0)
    report = json.loads(run("evaluate", collection.name, "--json"))
    assert report["difficulty"]["all"]["predictor_r"] == pytest.approx(r[0, 1])
    text = run("evaluate", collection.name)
    assert f"{r[0, 1]:.3f}" in text
    assert "readers simulated" in text


def test_a_collection_that_is_not_analysed_is_refused(db):
    with pytest.raises(Refusal, match="not been analysed"):
        run("evaluate", make_collection().name)

"""With the real model, which is downloaded once."""

import os

import cv2
import numpy as np
import pytest

from cases.parameters import Parameters
from common.errors import Refusal
from retrieval.indexing import description_steps
from retrieval.lookup import load_index
from retrieval.vision import dinov2
from retrieval.vision.extraction import describe_file
from retrieval.vision.recipe import Recipe
from tests.retrieval.clips import straight, sweep
from tests.retrieval.indexes import reindex
from tests.support.factories import make_collection, texture
from tests.support.sweeps import write_clip

PARAMETERS = Parameters(descriptor="dinov2")


@pytest.fixture(scope="module")
def model():
    try:
        return dinov2.load_model(dinov2.DEFAULT_MODEL)
    except Refusal as refusal:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(refusal))


@pytest.mark.django_db
@pytest.mark.one_database
def test_a_collection_is_indexed_with_embeddings(model):
    arrays = load_index(reindex(make_collection(8), descriptor="dinov2"))
    assert arrays.embeddings.shape == (8, 4 * 384)
    assert (arrays.labels[arrays.neighbours.positions[:, 0]] == arrays.labels).mean() >= 0.75


def test_a_folder_gives_the_same_as_the_name(model, tmp_path):
    model.save_pretrained(tmp_path / "model")
    picture = tmp_path / "picture.png"
    cv2.imwrite(str(picture), texture(True, 0))
    by_name = describe_file(picture, Recipe.of(PARAMETERS))
    from_folder = describe_file(picture, Recipe.of(PARAMETERS, model=str(tmp_path / "model")))
    assert by_name.scales[0].descriptors.shape == (256, 384)
    assert from_folder.embedding == pytest.approx(by_name.embedding, abs=1e-4)


@pytest.mark.parametrize("mosaics", [False, True])
def test_a_clip_is_described_inside_its_disc(model, tmp_path, mosaics):
    clip = write_clip(tmp_path / "clip.avi", sweep(straight(6, 8)))
    description = describe_file(clip, Recipe.of(PARAMETERS.updated({"mosaics": mosaics})))
    assert 150 < len(description.preview.centres) < 220
    assert (description.scales[0].weight.min() == 1) == mosaics
    assert np.isfinite(description.embedding).all()


@pytest.mark.django_db
def test_a_folder_without_the_model_is_refused_once(model, settings, tmp_path):
    settings.DINOV2_MODEL = str(tmp_path)
    with pytest.raises(Refusal, match="ENDOQUIZ_DINOV2"):
        description_steps(make_collection(2, parameters={"descriptor": "dinov2"}))


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setattr("cases.parameters.find_spec", lambda name: None)
    with pytest.raises(Refusal, match=r"endoquiz\[dinov2\]"):
        dinov2.load_model("not/cached")

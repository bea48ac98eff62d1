"""Whatever decodes must get a signature, mosaics and a painted preview."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cases.parameters import Parameters
from retrieval.similarity.painting import paint_words
from retrieval.similarity.signatures import signature_and_cooccurrence
from retrieval.similarity.vocabulary import learn_words
from retrieval.vision.derived import Source, derive, store_mosaics
from retrieval.vision.recipe import Recipe
from retrieval.vision.storage import load_description
from tests.cases.media.media_files import write_video

sides = st.sampled_from([16, 18, 34, 70, 150, 900])
parameters = st.builds(
    Parameters,
    radius=st.sampled_from([4, 16, 60, 500]),
    second_radius=st.sampled_from([0, 30]),
    step=st.sampled_from([20, 500]),
    mosaics=st.booleans(),
)


@settings(max_examples=20)
@given(
    shape=st.tuples(sides, sides).filter(lambda shape: min(shape) < 900),
    frames=st.sampled_from([1, 2, 7]),
    speed=st.sampled_from([0, 2, 30]),
    contrast=st.sampled_from([0, 10, 300]),
    disc=st.sampled_from([None, 0.1, 0.5]),
    zoom=st.sampled_from([1, 0.001, 1000]),
    parameters=parameters,
)
def test_any_size_and_content(shape, frames, speed, contrast, disc, zoom, parameters):
    rng = np.random.default_rng(0)
    tissue = 100 + contrast * cv2.GaussianBlur(rng.normal(size=shape), (0, 0), 2)
    from_middle = np.hypot(*(np.indices(shape).T - np.divide(shape, 2)).T)
    field = from_middle < (disc or np.inf) * min(shape)
    clip = [np.roll(tissue, speed * n, axis=1).clip(0, 255) * field for n in range(frames)]
    recipe = Recipe.of(parameters, zoom)
    with tempfile.TemporaryDirectory() as folder:
        path = write_video(Path(folder) / "clip.avi", np.array(clip, np.uint8), "ffv1")
        source = Source(path, "checksum", None, None)
        derive(source, recipe)
        store_mosaics(source, source.description_path(recipe))
        description = load_description(source.description_path(recipe))
    samples = [regions.descriptors[:50].astype(np.float32) for regions in description.scales]
    words = [learn_words(sample, 5, rng) for sample in samples]
    signature, cooccurrence = signature_and_cooccurrence(description, words)
    assert signature.sum() == pytest.approx(1)
    assert np.isfinite(cooccurrence).all()
    assert paint_words(description, words[0]).startswith(b"\xff\xd8")

"""Masks on pixels, with no database."""

import json

import cv2
import numpy as np
import pytest

from cases.media.masks import fingerprint, visible
from cases.media.playback import make_playable
from cases.parameters import Parameters
from common.errors import Refusal
from retrieval.vision.derived import Source, derive, store_mosaics
from retrieval.vision.recipe import Recipe
from retrieval.vision.storage import load_description
from tests.cases.checking.banners import BOX, MARGIN, TISSUE, brightest, frames_in, named_frames
from tests.support.sweeps import write_clip

ASKED = {"version": 1, "field": "find", "boxes": [BOX]}
RECIPE = Recipe.of(Parameters(radius=16, step=12), 1, "")


def contents(folder, facts):
    return [(folder / name).read_bytes() for name in (facts.playable, facts.poster)]


@pytest.mark.parametrize("kind", ["clip", "still"])
def test_the_field_mask_blacks_out_the_margin_and_boxes_the_rest(tmp_path, kind):
    original = tmp_path / ("a.avi" if kind == "clip" else "a.png")
    frames = named_frames()
    write_clip(original, frames) if kind == "clip" else cv2.imwrite(str(original), frames[0])
    bare, field, boxed = (make_playable(original, tmp_path, mask=m) for m in (None, "field", ASKED))
    assert bare.mask is None
    assert bare.field == field.field == boxed.field == pytest.approx(0.737, abs=0.01)
    for before, middle, after in zip(
        *(contents(tmp_path, f) for f in (bare, field, boxed)), strict=True
    ):
        assert min(brightest(before, MARGIN), brightest(middle, TISSUE)) > 240
        assert max(brightest(middle, MARGIN), brightest(after, TISSUE)) <= 12
        assert frames_in(after)[:, 120:200, 80:176].mean() > 100
    again = make_playable(original, tmp_path, mask=json.loads(json.dumps(boxed.mask)))
    assert (again.playable, again.mask) == (boxed.playable, boxed.mask)


def test_nothing_of_what_is_hidden_reaches_a_copy_or_the_analysis(tmp_path):
    mask, made = {"version": 1, "field": [[0, 0.1], [1, 0.1], [1, 1], [0, 1]], "boxes": [BOX]}, []
    for folder, frames in (("a", named_frames()), ("b", named_frames(only=[]))):
        (folder := tmp_path / folder).mkdir()
        original = folder / "original.tif"
        cv2.imwritemulti(str(original), frames)
        make_playable(original, folder, mask=mask)
        source = Source(original, "checksum", None, None, mask)
        derive(source, RECIPE)
        description = load_description(source.description_path(RECIPE))
        store_mosaics(source, source.description_path(RECIPE))
        assert source.mosaics()
        pictures = [path.read_bytes() for path in sorted(folder.glob("*.[jm]p[g4]"))]
        made.append([*pictures, description.preview.jpeg, description.scales[0].descriptors.data])
    assert made[0] == made[1]
    assert brightest(description.preview.jpeg, TISSUE) <= 12
    hidden = np.argwhere(~visible(mask, (256, 256)))[::7, ::-1]
    assert np.linalg.norm(description.preview.centres[:, None] - hidden, axis=2).min() >= 16


@pytest.mark.parametrize("ink", [0, 255])
def test_text_in_a_single_frame_shows_in_the_survey(tmp_path, ink):
    frames, text = named_frames(20, only=[]), np.zeros((256, 256), np.uint8)
    cv2.putText(text, "J. DOE", (84, 80), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    frames[3][text > 127] = ink
    make_playable(write_clip(tmp_path / "a.avi", frames), tmp_path, mask="field")
    (survey,) = frames_in(next(tmp_path.glob("survey*")).read_bytes())
    assert (np.abs(survey[text > 127].astype(int) - ink) < 30).mean() > 0.9
    assert survey[MARGIN].max() <= 12


def test_an_unmasked_file_keeps_the_names_of_its_cached_files(tmp_path):
    source = Source(tmp_path / "a.avi", "checksum", None, None)
    assert source.mosaics_path.name == "mosaic-74436f690152fc9f5309.json"


def test_a_fingerprint_ignores_how_a_database_writes_numbers():
    assert fingerprint({"field": None, "boxes": [[0, -0.0, 1, 0.5]]}) == fingerprint(
        {"boxes": [[0.0, 0, 1.0, 0.5]], "field": None}
    )


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        ({"version": 1, "field": None, "boxes": [[0, 0, 1, 1]]}, "leaves nothing"),
        ({"version": 2, "field": None, "boxes": []}, "later version"),
    ],
)
def test_a_mask_that_cannot_be_applied_is_refused(tmp_path, mask, message):
    with pytest.raises(Refusal, match=message):
        make_playable(write_clip(tmp_path / "a.avi", named_frames(2)), tmp_path, mask=mask)

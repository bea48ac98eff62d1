import numpy as np
import pytest

from retrieval.description_cache import case_descriptions
from retrieval.exports import frame_rows
from retrieval.lookup import live_index, load_index
from retrieval.similarity.signatures import signature
from retrieval.vision.storage import unpack
from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.support.factories import add_picture, make_collection, rebuild

pytestmark = pytest.mark.django_db


def test_a_signature_is_the_mean_over_the_sub_sequences_of_a_cases_questions():
    collection = make_collection(2)
    case = make_clip_case(collection, "lesion", sweep(straight(12)) + sweep(straight(6), seed=1))
    add_picture(case, 50)
    for seed, fields in enumerate([{"shown": "context"}, {"shown": "feedback"}, {"draft": True}]):
        add_picture(case, 60 + seed, **fields)
    index = live_index(rebuild(collection))
    arrays, words = load_index(index), list(unpack(index.vocabularies).values())
    assert arrays.names == ["case-000", "case-001", "lesion"]
    (description,) = case_descriptions(collection, [case], collection.method)
    clip, still = (signature(file.load(), words) for file in description.files)
    assert np.allclose(arrays.signatures[2], (2 * clip + still) / 3, atol=1e-6)
    assert {row[-1] for row in frame_rows(collection) if row[0] == "lesion"} == {1, 2}


def test_a_damaged_file_leaves_the_cases_other_files_in_use():
    collection = make_collection(3)
    add_picture(collection.cases.get(name="case-001"), 50).original_path.write_bytes(b"")
    stored = live_index(rebuild(collection)).signatures.get(case__name="case-001")
    assert len(stored.descriptions) == 1
    assert stored.warnings[0] == "File 2 is not analysed. The file is empty."


def test_a_case_of_drafts_is_neither_indexed_nor_served():
    collection = make_collection(3)
    collection.media.filter(case__name="case-001").update(draft=True)
    assert load_index(live_index(rebuild(collection))).names == ["case-000", "case-002"]
    assert collection.cases.servable().count() == 2

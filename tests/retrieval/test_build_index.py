import cv2
import numpy as np
import pytest

from cases.models import Case, Patient
from common.errors import Refusal
from jobs.models import Job, State
from retrieval import description_cache, indexing
from retrieval.exports import neighbour_rows
from retrieval.indexing import build_index
from retrieval.lookup import live_index, load_index
from tests.retrieval.indexes import pending_cases, reindex
from tests.support.factories import make_case, make_collection

pytestmark = pytest.mark.django_db


def add_features(collection, rows):
    for number, features in enumerate(rows):
        Case.objects.create(
            collection=collection,
            name=f"row-{number}",
            patient=Patient.objects.create(collection=collection, pseudonym=f"row-{number}"),
            label=collection.labels.all()[number % 2],
            features=features,
        )


def test_neighbours_are_other_patients_and_mostly_the_same_class():
    arrays = load_index(reindex(make_collection(12)))
    nearest = arrays.neighbours.positions
    assert nearest.shape == (12, 10)
    assert (arrays.patients[nearest] != arrays.patients[:, None]).all()
    assert (arrays.labels[nearest[:, 0]] == arrays.labels).mean() > 0.8
    assert arrays.signatures.sum(axis=1) == pytest.approx(1)


def test_result_does_not_depend_on_import_order_or_earlier_rebuilds():
    at_once = make_collection(6)
    reindex(at_once)
    piecemeal = make_collection()
    for number in (5, 2, 0, 3, 4, 1):
        label = piecemeal.labels.all()[number % 2]
        make_case(piecemeal, f"case-{number:03}", f"patient-{number // 2:03}", label, seed=number)
        reindex(piecemeal)
    assert list(neighbour_rows(piecemeal)) == list(neighbour_rows(at_once))
    reindex(piecemeal, seed=1)
    assert list(neighbour_rows(piecemeal)) != list(neighbour_rows(at_once))


def test_a_new_index_is_not_live_and_an_unchanged_one_is_reused():
    collection = make_collection(4)
    live = reindex(collection)
    assert build_index(collection) == live
    collection.cases.filter(name="case-000").update(retired=True)
    new = build_index(collection)
    assert new.signatures.count() == 3
    assert live_index(collection) == live


def test_adding_a_case_describes_only_that_case():
    collection = make_collection(4)
    reindex(collection)
    make_case(collection, "new", "someone", collection.labels.first(), seed=9)
    assert pending_cases(collection) == ["new"]


def test_a_new_label_neither_decodes_nor_learns_words(monkeypatch):
    collection = make_collection(4)
    before = load_index(reindex(collection))
    collection.cases.filter(name="case-000").update(label=collection.labels.last())
    monkeypatch.delattr(description_cache, "isolated")
    monkeypatch.delattr(indexing, "learn_words")
    after = load_index(reindex(collection, vote_k=3))
    assert after.labels[0] != before.labels[0]
    assert (after.signatures == before.signatures).all()


def test_only_the_descriptors_own_parameters_need_new_descriptions():
    collection = make_collection(2)
    reindex(collection)
    collection.parameters |= {"words": 5, "seed": 3, "word_weighting": "fisher"}
    assert pending_cases(collection) == []
    collection.parameters |= {"second_radius": 8}
    assert pending_cases(collection) == ["case-000", "case-001"]
    assert load_index(reindex(collection)).signatures.shape == (2, 10)
    assert len(list(collection.cases.first().lead.folder.glob("description-*"))) == 1


def test_the_radius_is_fixed_in_microns():
    collection = make_collection(3)
    collection.cases.update(microns_per_pixel=0.5)
    collection.cases.filter(name="case-002").update(microns_per_pixel=1.0)
    cases = collection.cases.order_by("name")
    planned = description_cache.case_descriptions(collection, cases, collection.method)
    assert [(f.recipe.radii, f.recipe.step) for p in planned for f in p.files] == [
        ((16,), 12)
    ] * 2 + [((8,), 6)]


def test_a_damaged_case_fails_alone_and_is_tried_again():
    collection = make_collection(4)
    damaged = collection.cases.get(name="case-001")
    content = damaged.lead.original_path.read_bytes()
    damaged.lead.original_path.write_bytes(content[:300])
    assert load_index(reindex(collection, True)).names == ["case-000", "case-002", "case-003"]
    assert "case-001 is left out" in Job.objects.get(state=State.FAILED).error
    damaged.lead.original_path.write_bytes(content)
    assert reindex(collection, True).signatures.count() == 4


def test_a_fault_in_one_case_leaves_it_out_but_a_full_disk_stops_the_rebuild(monkeypatch):
    collection = make_collection(3)
    unlucky = collection.cases.get(name="case-001").lead.checksum

    def failing_with(error):
        def run(function, source, recipe):
            if source.checksum == unlucky:
                raise error
            function(source, recipe)

        return run

    monkeypatch.setattr(description_cache, "isolated", failing_with(OSError(28, "No space left")))
    with pytest.raises(OSError, match="No space"):
        reindex(collection, True)
    monkeypatch.setattr(description_cache, "isolated", failing_with(MemoryError()))
    assert load_index(reindex(collection, True)).names == ["case-000", "case-002"]


def test_the_live_index_stays_when_no_case_can_be_described():
    collection = make_collection(2)
    live = reindex(collection)
    for case in collection.cases.all():
        case.lead.original_path.unlink()
    with pytest.raises(Refusal, match=r"No case could be described.*missing"):
        reindex(collection, True, radius=20)
    assert live_index(collection) == live


@pytest.mark.parametrize("changes", [{}, {"outlier_removal": True, "word_weighting": "fisher"}])
def test_tiny_flat_pictures_of_one_patient_and_class(changes):
    collection = make_collection(3, per_patient=3, parameters={})
    collection.cases.update(label=collection.labels.first())
    for case, size in zip(collection.cases.all(), (16, 40, 90), strict=True):
        cv2.imwrite(str(case.lead.original_path), np.full((size, size), 100, np.uint8))
    index = reindex(collection, **changes)
    assert load_index(index).signatures.sum(axis=1) == pytest.approx(1)
    assert list(neighbour_rows(collection)) == [("case", "rank", "neighbour", "distance")]
    few, blank = index.signatures.get(position=0).warnings
    assert "only 1 disk," in few
    assert "blank" in blank


def test_an_empty_collection_has_no_index():
    assert build_index(make_collection()) is None


def test_supplied_features_are_the_signatures():
    collection = make_collection()
    add_features(collection, [[7, 0, 30], [7, 1, 10], [7, 2, 20]])
    expected = [[0, 1], [1, 0], [2 / 3, 1 / 3]]
    assert load_index(reindex(collection)).signatures == pytest.approx(np.array(expected))


def test_features_of_different_lengths_are_refused():
    collection = make_collection()
    add_features(collection, [[1, 2], [1, 2, 3]])
    with pytest.raises(Refusal, match="row-0 has 2 and row-1 has 3"):
        build_index(collection)

from collections import Counter

import pytest

from common.errors import Refusal
from ratings.importing.rating_sets import NamedRating, RatingSet, current_ratings, store_rating_set
from ratings.importing.storing import import_ratings, undo_import
from ratings.layouts.findings import VoteCount
from ratings.models import RatingImport, Reader
from tests.ratings.rating_files import WIDE, B, N, study

pytestmark = pytest.mark.django_db
ANN = NamedRating("polyp_1", "Ann", "expert", N, "adenoma")
COUNT = VoteCount("polyp_1", "", Counter({N: 1}))


def test_a_collections_ratings_are_the_same_when_stored_elsewhere():
    source, target = study(), study()
    for text in (WIDE, "case,Ann\npolyp_2,adenoma", "case,experts,experts wrong\npolyp_1,9,2"):
        import_ratings(source, text.encode(), "study.csv")
    given = current_ratings(source)
    assert NamedRating("polyp_2", "Ann", "", N, "adenoma") in given.ratings
    assert given.counts == [("polyp_1", "expert", {B: 7, N: 2})]
    record = store_rating_set(target, "package", given)
    assert (current_ratings(target), record.count, record.readers) == (given, 15, 11)
    undo_import(record)
    assert current_ratings(target) == ([], [])


def test_counts_are_of_other_readers_even_if_they_equal_the_named_ones():
    collection = study()
    store_rating_set(collection, "package", RatingSet([ANN], [COUNT]))
    assert current_ratings(collection) == ([ANN], [COUNT])


def test_a_known_reader_is_corrected_and_keeps_their_expertise():
    collection = study()
    store_rating_set(collection, "first", RatingSet([ANN]))
    store_rating_set(collection, "second", RatingSet([NamedRating("polyp_1", "ANN", "", B)]))
    assert current_ratings(collection).ratings == [("polyp_1", "Ann", "expert", B, "")]
    assert store_rating_set(collection, "empty", RatingSet()) is None


@pytest.mark.parametrize(
    ("ratings", "counts", "message"),
    [
        ([ANN._replace(case="gone")], [], "no case “gone”"),
        ([ANN._replace(label=B)], [], "no diagnosis “benign: adenoma”"),
        ([ANN._replace(expertise="guru")], [], "not “guru”"),
        ([ANN._replace(reader="A\0")], [], "cannot be a reader's name"),
        ([ANN, ANN._replace(reader="ann")], [], "more than once"),
        ([ANN], [COUNT, COUNT], "more than once"),
        ([ANN], [COUNT._replace(votes=Counter(cancer=1))], "no diagnosis “cancer”"),
        ([ANN], [COUNT._replace(votes=Counter({N: -1}))], "whole numbers"),
    ],
)
def test_a_faulty_set_stores_nothing(ratings, counts, message):
    with pytest.raises(Refusal, match=message):
        store_rating_set(study(), "package", RatingSet(ratings, counts))
    assert not (RatingImport.objects.exists() or Reader.objects.exists())

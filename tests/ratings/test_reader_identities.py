"""Who is the same person from one file to the next, so that nobody is lost or counted twice."""

import random

import pytest

from common.errors import Conflict
from ratings.importing.previews import preview_ratings, rating_tables
from ratings.importing.rating_sets import NamedRating, RatingSet, store_rating_set
from ratings.importing.storing import import_ratings, rename_reader, store_ratings, undo_import
from ratings.layouts.layout import Choices
from ratings.lists import readers_of
from ratings.models import Rating, RatingImport, Reader
from ratings.votes import physician_votes
from tests.ratings.rating_files import B, N, study

pytestmark = pytest.mark.django_db
TRUTH = {f"c{n}": (B, N)[n % 2] for n in range(40)}


def answers(seed):
    """A simulated reader who is wrong about one case in five."""
    draw = random.Random(seed)
    return [truth if draw.random() > 0.2 else (B, N)[truth == B] for truth in TRUTH.values()]


def survey(readers, heading="Name"):
    lines = (",".join([str(name), *given]) for name, given in readers.items())
    return "\n".join([",".join([heading, *TRUTH]), *lines])


def totals(seeds):
    columns = zip(TRUTH, *map(answers, seeds), strict=True)
    lines = (f"{case},{given.count(B)},{given.count(N)}" for case, *given in columns)
    return "\n".join([f"case,{B},{N}", *lines])


@pytest.fixture
def collection():
    return study(TRUTH)


@pytest.fixture
def preview(collection):
    def previewed(text, name="study.csv", **choices):
        tables = rating_tables(collection, text.encode(), name)
        return preview_ratings(collection, tables, Choices(**choices))

    return previewed


@pytest.fixture
def bring(collection):
    """Import a file, and return the number of votes on each case."""

    def brought(text, name="study.csv", **choices):
        import_ratings(collection, text.encode(), name, Choices(**choices))
        return votes(collection)

    return brought


def votes(collection):
    return sum(each.readers for each in physician_votes(collection.cases.all())) / len(TRUTH)


def test_any_number_of_namesakes_can_be_kept_apart_and_corrected(bring):
    for seed in range(4):
        assert bring(survey({"Ann": answers(seed)}), new_readers=seed > 0) == seed + 1
    assert bring(survey({"Ann": ["adenoma", *answers(2)[1:]]})) == 4
    assert Rating.objects.get(subtype__isnull=False).reader.name == "Ann (study.csv, 2)"


@pytest.mark.parametrize("heading", ["record_id", "ID", "Nr"])
@pytest.mark.parametrize("second", ["study.csv", "other.csv"])
def test_record_numbers_name_nobody_in_another_file(bring, preview, heading, second):
    bring(survey({1: answers(1), 2: answers(2)}, heading))
    other = survey({1: answers(3), 2: answers(4)}, heading)
    assert "“1”, “2” for new readers" in str(preview(other, second).findings.notices)
    assert bring(other, second) == 4


def test_row_numbers_name_nobody_in_another_file(bring):
    assert [bring(survey({"": answers(seed)})) for seed in (1, 2, 1, 2)] == [1, 2, 2, 2]


@pytest.mark.parametrize("second", ["study.csv", "later.csv"])
def test_a_later_export_corrects_its_records_and_adds_the_new_ones(bring, second):
    bring(survey({1: answers(1)}, "record_id"))
    corrected = [(B, N)[answers(1)[0] == B], *answers(1)[1:]]
    assert bring(survey({1: corrected, 2: answers(2)}, "record_id"), second) == 2


def test_records_that_were_stored_under_their_bare_number_are_found_again(bring):
    bring(survey({1: [*TRUTH.values()]}, "reader"))
    assert Reader.objects.get().name == "1"
    assert bring(survey({1: [*TRUTH.values()]}, "record_id")) == 1


def test_codes_the_wrong_way_round_are_pointed_out_and_can_be_put_right(bring, preview):
    text = survey({1: answers(1), 2: answers(2)}, "record_id").replace(B, "x").replace(N, "y")
    right, wrong = {"x": B, "y": N}, {"x": N, "y": B}
    assert "mapped the wrong way round" in preview(text, values=wrong).findings.notices[0]
    assert not preview(text, values=right).findings.notices
    assert [bring(text, values=values) for values in (wrong, right)] == [2, 2]


def test_a_study_under_other_names_may_lack_ratings(bring):
    bring(survey({f"Expert {seed}": answers(seed) for seed in range(3)}))
    gaps = {f"{seed}@example.org": answers(seed) for seed in range(3)}
    for at, given in enumerate(gaps.values()):
        given[at] = ""
    assert bring(survey(gaps), "form.csv") == 3


def test_a_few_answers_in_common_make_nobody_the_same(bring):
    bring(survey({"Ann": answers(1), "Bob": answers(2)}))
    bring(survey({"Cat": answers(1)[:20], "Dan": answers(2)[20:]}), "other.csv")
    assert Reader.objects.count() == 4


def test_named_readers_are_taken_off_the_counts_that_include_them(collection, bring, preview):
    bring(totals(range(5)))
    before = physician_votes(collection.cases.all())
    named = survey({"Ann": answers(0), "Bob": answers(1)})
    assert "“Ann”, “Bob” fit within the counts" in preview(named).findings.notices[0]
    assert bring(named) == bring(survey({"Cat": answers(2)})) == bring(totals(range(5))) == 5
    after = physician_votes(collection.cases.all())
    assert after == before
    for record in RatingImport.objects.all()[:2]:
        undo_import(record)
    assert (votes(collection), Rating.objects.count()) == (5, 0)


def test_readers_who_are_not_among_the_counts_add_to_them(bring):
    bring(totals(range(3)))
    assert bring(survey({"Ann": answers(7)})) == 4
    assert bring(survey({"Bob": answers(0)}), new_readers=True) == 5


def test_a_renamed_reader_is_found_under_either_name(bring):
    bring(survey({"Ann": answers(1)}))
    for name in ("Dr Lee", "Ann Lee"):
        rename_reader(Reader.objects.get(), name)
    assert bring(survey({"Ann": answers(2)})) == bring(survey({"ann lee": answers(3)})) == 1


def test_a_preview_from_before_a_renaming_is_not_stored(collection, bring, preview):
    bring(survey({"Ann": answers(1)}))
    stale = preview(survey({"Ann": answers(2)}))
    rename_reader(Reader.objects.get(), "Dr Lee")
    with pytest.raises(Conflict):
        store_ratings(collection, stale)


def test_readers_are_listed_in_natural_order(collection):
    names = ["5", "49", "50", "ann", "Émile", "Reader 2", "reader 10"]
    case = collection.cases.first()
    ratings = [NamedRating(case.name, name, "", case.label.name) for name in names[::-1]]
    store_rating_set(collection, "names", RatingSet(ratings))
    assert [reader.name for reader in readers_of(collection)] == names


def test_record_numbers_in_a_row_per_rating_name_nobody_in_another_file(collection):
    for site in (0, 2):
        rows = (
            f"{record},{case},{label}"
            for record in (1, 2)
            for case, label in zip(TRUTH, answers(site + record), strict=True)
        )
        text = "\n".join(["record_id,case,answer", *rows])
        import_ratings(collection, text.encode(), f"site-{site}.csv")
    assert Rating.objects.count() == 4 * len(TRUTH)

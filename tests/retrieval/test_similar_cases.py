import pytest

from cases.models import Case
from retrieval import indexing, lookup
from retrieval.lookup import examples_for, load_index, with_cases
from retrieval.similarity.neighbours import chi2
from tests.retrieval.indexes import reindex
from tests.support.factories import make_collection

pytestmark = pytest.mark.django_db


def ranked(index, row):
    arrays = load_index(index)
    order = chi2(arrays.signatures[row], arrays.signatures).argsort()
    return [arrays.names[r] for r in order if arrays.patients[r] != arrays.patients[row]]


SHOWN = Case.objects.for_practice()


def similar_cases(case, count):
    return with_cases(examples_for(case.pk, case.label_id, count, SHOWN)[0])


def names(matches):
    return [match.case.name for match in matches]


def test_reserved_retired_and_excluded_cases_are_passed_over(django_assert_max_num_queries):
    collection = make_collection(10, per_patient=1)
    first, second, third, *rest = ranked(reindex(collection), 0)
    cases = {case.name: case for case in collection.cases.all()}
    collection.patients.filter(cases__name=first).update(reserved=True)
    collection.cases.filter(name=second).update(retired=True)
    with django_assert_max_num_queries(2):
        similar, _ = examples_for(
            cases["case-000"].pk, cases["case-000"].label_id, 3, SHOWN, {cases[third].pk}
        )
    assert names(with_cases(similar)) == rest[:3]


def test_the_search_goes_on_when_the_stored_list_is_used_up(monkeypatch):
    monkeypatch.setattr(indexing, "LIST_LENGTH", 2)
    monkeypatch.setattr(lookup, "LIST_LENGTH", 2)
    collection = make_collection(10)
    order = ranked(reindex(collection), 0)
    case = collection.cases.get(name="case-000")
    assert names(similar_cases(case, 5)) == order[:5]
    others = [name for name in order if int(name[-1]) % 2]
    _, nearest = examples_for(case.pk, case.label_id, 1, SHOWN)
    _, second = examples_for(case.pk, case.label_id, 1, SHOWN, {nearest.case_id})
    assert names(with_cases([nearest, second])) == others[:2]


def test_an_erased_case_vanishes_from_the_lists():
    collection = make_collection(6, per_patient=1)
    index = reindex(collection)
    erased, *rest = ranked(index, 5)
    collection.cases.filter(name=erased).delete()
    arrays = load_index(index)
    assert [arrays.names[row] for row in arrays.neighbours.positions[-1] if row >= 0] == rest
    assert names(similar_cases(collection.cases.get(name="case-005"), 9)) == rest


def test_a_case_that_is_not_indexed_has_no_neighbours():
    case = make_collection(2).cases.first()
    assert examples_for(case.pk, case.label_id, 5, SHOWN) == ([], None)

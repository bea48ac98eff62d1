import pytest

from cases.models import Collection
from tests.support.practice import ready_collection


@pytest.fixture
def collection(db):
    found = ready_collection()
    Collection.objects.filter(pk=found.pk).update(criteria="Look at the crypts.")
    return Collection.objects.get(pk=found.pk)


@pytest.fixture
def cases(collection):
    """One of each patient."""
    return list(collection.cases.order_by("name"))[::2]

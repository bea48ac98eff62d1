import pytest

from cases.models import Collection
from tests.support.courses import make_course
from tests.support.practice import ready_collection


@pytest.fixture
def collection(db):
    return ready_collection(24)


@pytest.fixture
def course(collection, instructor, trainee):
    Collection.objects.update(owner=instructor)
    return make_course(instructor, [trainee], collection)

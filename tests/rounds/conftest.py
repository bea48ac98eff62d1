import pytest

from tests.support.factories import make_collection


@pytest.fixture
def collection(instructor):
    return make_collection(6, owner=instructor)


@pytest.fixture
def teacher(instructor, client_of):
    return client_of(instructor)

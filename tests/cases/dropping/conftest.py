import pytest
from django.apps import apps

from tests.cases.dropping.drops import Dropper
from tests.support.factories import make_collection


@pytest.fixture
def collection(instructor):
    return make_collection(owner=instructor)


@pytest.fixture
def at(collection, instructor, client_of):
    return Dropper(client_of(instructor), collection)


@pytest.fixture
def traces(settings):
    """`traces(text)` lists the tables and the files of the media folder that hold it."""

    def found(text):
        tables = [
            model.__name__
            for model in apps.get_models()
            if text in repr(list(model._base_manager.values_list()))
        ]
        files = [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]
        return tables + [path for path in files if text.encode() in bytes(path) + path.read_bytes()]

    return found

import gc
import tempfile
from pathlib import Path

import pytest
from django.test import Client
from hypothesis import settings as hypothesis_settings

from jobs.registry import load_handlers
from quiz.banks import clear_bank_cache
from tests.support.factories import make_user

pytest_plugins = ["tests.support.browser", "tests.support.mail"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        used = set(item.fixturenames)
        if "chromium" in used:
            item.add_marker("browser")
        if used & {"db", "transactional_db", "site"} or item.get_closest_marker("django_db"):
            item.add_marker("database")


@pytest.fixture(autouse=True, scope="session")
def job_kinds():
    load_handlers()  # as a worker does


@pytest.fixture(autouse=True, scope="module")
def frozen_heap():
    """Keep the full collections that some libraries force from walking all that is imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def media_folder(settings):
    with tempfile.TemporaryDirectory(prefix="media", ignore_cleanup_errors=True) as folder:
        settings.MEDIA_ROOT = Path(folder).resolve()
        yield


@pytest.fixture
def rough_charts(monkeypatch):
    """Draw charts without fitting their margins, for tests that ignore their layout."""
    monkeypatch.setattr("matplotlib.figure.Figure.get_layout_engine", lambda figure: None)


@pytest.fixture
def trainee(db):
    return make_user("trainee")


@pytest.fixture
def instructor(db):
    return make_user("instructor")


@pytest.fixture
def admin(db):
    return make_user("admin")


@pytest.fixture
def client_of(settings):
    def signed_in(user):
        client = Client()
        client.force_login(user, settings.ACCOUNT_BACKEND)
        return client

    return signed_in


@pytest.fixture(autouse=True)
def fresh_bank_cache():
    clear_bank_cache()  # tests reuse collections' ids

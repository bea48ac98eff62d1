import pytest

from jobs.registry import HANDLERS


@pytest.fixture
def handlers(db):
    """Register job kinds for one test."""
    before = dict(HANDLERS)
    yield HANDLERS
    HANDLERS.clear()
    HANDLERS.update(before)

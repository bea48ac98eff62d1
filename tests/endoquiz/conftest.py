import os

import pytest

from tests.cases.importing.manifest_files import bank, saved
from tests.support.installation import installation


@pytest.fixture
def site():
    """An installation of its own, on the kind of set-up that the other tests run on."""
    with installation("postgresql" if os.environ.get("DATABASE_URL") else "sqlite") as installed:
        yield installed


@pytest.fixture
def manifest(tmp_path):
    return saved(bank(12), tmp_path)

import os

import pytest

from benchmarks.installation import installation
from tests.cases.manifest_files import bank, saved


@pytest.fixture
def site():
    """An installation of its own, on the kind of set-up that the other tests run on."""
    with installation("postgresql" if os.environ.get("DATABASE_URL") else "sqlite") as installed:
        yield installed


@pytest.fixture
def manifest(tmp_path):
    return saved(bank(12), tmp_path)

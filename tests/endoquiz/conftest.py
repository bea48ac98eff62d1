import os
import shutil

import pytest

from tests.cases.importing.manifest_files import bank, saved
from tests.support.installation import installation

SETUP = "postgresql" if os.environ.get("DATABASE_URL") else "sqlite"


@pytest.fixture(scope="session")
def migrated_data():
    """Give the data folder of an embedded installation that holds only its tables."""
    with installation("sqlite") as installed:
        installed.run("migrate", "--skip-checks")
        yield installed.environment["ENDOQUIZ_DATA"]


@pytest.fixture
def new_site():
    """Give an installation that has never run, on the set-up that the other tests run on."""
    with installation(SETUP) as installed:
        yield installed


@pytest.fixture
def site(new_site, request):
    """Give an installation without data. An embedded one is spared its first migration."""
    if SETUP == "sqlite":
        template = request.getfixturevalue("migrated_data")
        shutil.copytree(template, new_site.environment["ENDOQUIZ_DATA"])
    return new_site


@pytest.fixture
def manifest(tmp_path):
    return saved(bank(12), tmp_path)

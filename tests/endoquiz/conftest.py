import os
import shutil

import pytest

from tests.cases.importing.manifest_files import bank, saved
from tests.support.installation import Client, installation

SETUP = "postgresql" if os.environ.get("DATABASE_URL") else "sqlite"


def stock(site):
    """Import the collection "bank", add the trainee "fellow", and return their API token."""
    site.run("import_cases", "bank", saved(bank(12), site.folder / "bank"))
    return site.run("add_user", "fellow", "--role", "trainee", "--token").strip()


@pytest.fixture(scope="session")
def stocked_once():
    """Give the data folder of a stocked embedded installation, and the trainee's token."""
    with installation("sqlite") as installed:
        yield installed.environment["ENDOQUIZ_DATA"], stock(installed)


@pytest.fixture
def site():
    """Give an installation that has never run, on the set-up that the other tests run on."""
    with installation(SETUP) as installed:
        yield installed


@pytest.fixture
def fellow(site, request):
    """Stock `site`, by copying where it is embedded, and give the trainee's API client."""
    if SETUP != "sqlite":
        return Client(site.port, stock(site))
    folder, token = request.getfixturevalue("stocked_once")
    shutil.copytree(folder, site.environment["ENDOQUIZ_DATA"])
    return Client(site.port, token)


@pytest.fixture
def manifest(tmp_path):
    return saved(bank(12), tmp_path)

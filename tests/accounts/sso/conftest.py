import pytest

from tests.accounts.sso.provider_process import provider_process
from tests.accounts.sso.visiting import Visitor, configure


@pytest.fixture(scope="package")
def running_provider():
    with provider_process() as process:
        yield process


@pytest.fixture
def provider(running_provider, settings, db):
    """The provider, in good order, and with single sign-on switched on for it."""
    running_provider.behave()
    running_provider.add_person(
        "s-1", preferred_username="eva", email="eva@example.org", name="Éva Kovács"
    )
    configure(settings, running_provider, "http://testserver")
    return running_provider


@pytest.fixture
def visitor(provider):
    return Visitor(provider)

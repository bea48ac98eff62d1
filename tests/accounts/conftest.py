import pytest

from tests.accounts.signing import with_password


@pytest.fixture
def member(trainee):
    return with_password(trainee)

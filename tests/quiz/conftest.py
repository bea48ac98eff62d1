import pytest

from tests.support.practice import Player, ready_collection


@pytest.fixture
def player(trainee, client_of):
    return Player(client_of(trainee), ready_collection())

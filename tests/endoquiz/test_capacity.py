from types import SimpleNamespace

import pytest
from django.db import connection

from endoquiz import capacity

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("cores", "memory", "database", "expected"),
    [(2, 16, 9, 2), (64, 256, 9, 4), (8, 3, 9, 3), (8, 16, 2, 2), (8, 0, -1, 1)],
)
def test_the_default_is_what_the_scarcest_resource_allows(
    monkeypatch, cores, memory, database, expected
):
    monkeypatch.setattr(capacity, "_cores", lambda: cores)
    monkeypatch.setattr(capacity, "_room_in_memory", lambda: memory)
    monkeypatch.setattr(capacity, "_room_in_database", lambda: database)
    assert capacity.web_processes(None) == expected


def test_windows_gets_one_process_unless_more_are_asked_for(monkeypatch):
    monkeypatch.setattr(capacity, "_cores", lambda: 8)
    monkeypatch.setattr(capacity, "sys", SimpleNamespace(platform="win32"))
    assert (capacity.web_processes(None), capacity.web_processes(3)) == (1, 3)


def test_a_number_that_is_asked_for_stands_with_a_warning_if_postgresql_lacks_room(caplog):
    assert capacity.web_processes(1) == 1
    assert not caplog.text
    assert capacity.web_processes(64) == 64
    assert ("max_connections" in caplog.text) == (connection.vendor == "postgresql")

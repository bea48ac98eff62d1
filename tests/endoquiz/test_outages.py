"""What clients are told while the database is away or the disk is full."""

import errno
import json
import sqlite3

import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.db import OperationalError
from waitress.adjustments import Adjustments
from waitress.buffers import OverflowableBuffer

from endoquiz import spooling
from endoquiz.errors import DISK_FULL, explain


@pytest.mark.parametrize(
    ("address", "kind"), [("/", "text/html"), ("/api/v1/collections/", "application/json")]
)
def test_a_signed_in_browser_gets_503(trainee, client_of, monkeypatch, address, kind):
    def away(self):
        raise OperationalError("connection refused")

    client = client_of(trainee)
    client.raise_request_exception = False
    monkeypatch.setattr(SessionStore, "load", away)
    reply = client.get(address)
    assert (reply.status_code, reply["Content-Type"].partition(";")[0]) == (503, kind)
    assert "Try again shortly" in reply.text


def test_only_a_full_disk_is_called_one():
    full, locked = OperationalError(), OperationalError("deadlock detected")
    with pytest.raises(sqlite3.OperationalError) as raised:
        sqlite3.connect(":memory:").executescript("PRAGMA max_page_count = 1; CREATE TABLE t (a)")
    full.__cause__ = raised.value
    assert explain(full) == (507, DISK_FULL)
    assert explain(locked)[0] == 503
    assert "disk" not in explain(locked)[1]


def post(path, size=2**20):
    """Feed a request to the parser, which must read all of it before it answers."""
    parser = spooling.SpoolingParser(Adjustments())
    parser.received(f"POST {path} HTTP/1.1\r\nContent-Length: {size}\r\n\r\n".encode())
    for _ in range(size // 1024):
        assert not parser.completed
        parser.received(b"x" * 1024)
    assert parser.completed
    return parser


def test_an_upload_larger_than_the_free_disk_is_read_and_refused(monkeypatch):
    monkeypatch.setattr(spooling, "_free_bytes", lambda: 2**20)
    status, _, body = post("/api/v1/collections/1/uploads/").error.to_response()
    assert (status[:3], json.loads(body)) == ("507", {"detail": DISK_FULL})
    assert b"disk is full" in post("/collections/1/uploads/").error.to_response()[2]


def test_a_small_request_needs_no_disk(monkeypatch):
    monkeypatch.setattr(spooling, "_free_bytes", lambda: 0)
    assert post("/", 2048).get_body_stream().read() == b"x" * 2048


def test_a_disk_that_fills_during_an_upload_is_reported(monkeypatch):
    def full(self):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(OverflowableBuffer, "_set_large_buffer", full)
    assert post("/").error.to_response()[0].startswith("507")

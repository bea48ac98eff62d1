import http.client
import socket
import threading
from contextlib import ExitStack

import pytest
import waitress
from django.core.handlers.wsgi import WSGIHandler
from django.test import RequestFactory

from common.web.files import send_file

CONTENT = bytes(range(256)) * 10_000
SIZE = len(CONTENT)


@pytest.fixture
def path(settings, db):
    path = settings.MEDIA_ROOT / "playable.mp4"
    path.write_bytes(CONTENT)
    return path


@pytest.fixture
def get(path):
    return lambda **headers: send_file(RequestFactory().get("/", headers=headers), path)


@pytest.fixture
def port(path):
    """The port of a waitress that sends the file, with one thread."""

    class Handler(WSGIHandler):
        def get_response(self, request):
            return send_file(request, path)

    sockets = {}
    server = waitress.create_server(
        Handler(), sockets, host="127.0.0.1", port=0, threads=1, outbuf_high_watermark=1000
    )
    loop = threading.Thread(target=server.run, daemon=True)
    loop.start()
    yield int(server.effective_port)
    server.trigger.pull_trigger(lambda: waitress.wasyncore.close_all(sockets))
    loop.join(10)
    server.task_dispatcher.shutdown()


@pytest.mark.parametrize(
    ("asked", "start", "stop"),
    [
        ("0-0", 0, 1),
        ("10-19", 10, 20),
        ("0-2341098", 0, 2341099),
        ("7-", 7, SIZE),
        ("7-99999999", 7, SIZE),
        ("-5", SIZE - 5, SIZE),
        ("-99999999", 0, SIZE),
    ],
)
def test_a_range_is_sent_exactly(get, asked, start, stop):
    response = get(Range=f"bytes={asked}")
    assert (response.status_code, b"".join(response) == CONTENT[start:stop]) == (206, True)
    assert response["Content-Range"] == f"bytes {start}-{stop - 1}/{SIZE}"
    assert response["Content-Length"] == str(stop - start)


@pytest.mark.parametrize("asked", [f"{SIZE}-", f"{10**25}-", "-0", "9-3"])
def test_a_range_that_holds_no_byte_is_refused(get, asked):
    response = get(Range=f"bytes={asked}")
    assert (response.status_code, response["Content-Range"]) == (416, f"bytes */{SIZE}")


@pytest.mark.parametrize(
    "headers",
    [
        {"Range": "bytes=0-1,5-6"},
        {"Range": "frames=0-1"},
        {"Range": "bytes=5-", "If-Range": '"another"'},
        {"If-None-Match": '"another"'},
        {"If-Modified-Since": "Fri, 01 Jan 2100 00:00:00 GMT"},
    ],
)
def test_what_cannot_be_honoured_gets_the_whole_file(get, headers):
    response = get(**headers)
    assert (response.status_code, b"".join(response) == CONTENT) == (200, True)


def test_a_request_for_one_version_only_is_refused(get):
    assert get(**{"If-Match": '"another"'}).status_code == 412


def test_stalled_downloads_leave_the_only_thread_free(port, path):
    with path.open("ab") as file:
        file.truncate(2**26)  # more than the sockets' buffers take
    with ExitStack() as stack:
        for header in "Accept: */*", "Range: bytes=1-":
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", port), 30))
            stalled.sendall(f"GET / HTTP/1.1\r\nHost: a\r\n{header}\r\n\r\n".encode())
            assert stalled.recv(11) == b"HTTP/1.1 20"
        # On one connection, so that a byte too many would spoil the next reply.
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        stack.callback(connection.close)
        for method, body in ("HEAD", b""), ("GET", CONTENT[3:2000003]), ("HEAD", b""):
            connection.request(method, "/", headers={"Range": "bytes=3-2000002"})
            response = connection.getresponse()
            assert (response.status, response.headers["Content-Length"]) == (206, "2000000")
            assert response.read() == body


def test_no_header_identifies_the_file(get):
    response = get()
    assert b"".join(response) == CONTENT
    assert set(response.headers) == {"Content-Type", "Content-Length", "Accept-Ranges"}


def test_nginx_is_handed_the_file(get, settings):
    settings.NGINX_MEDIA_LOCATION = "/protected/"
    response = get()
    assert (response["X-Accel-Redirect"], response.content) == ("/protected/playable.mp4", b"")

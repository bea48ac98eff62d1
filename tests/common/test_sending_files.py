import pytest
from django.test import RequestFactory

from common.web.files import MAX_RANGE_BYTES, send_file

CONTENT = bytes(range(256)) * 10_000


@pytest.fixture
def get(settings, db):
    path = settings.MEDIA_ROOT / "playable.mp4"
    path.write_bytes(CONTENT)
    return lambda **headers: send_file(RequestFactory().get("/", headers=headers), path)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("bytes=10-19", CONTENT[10:20]),
        ("bytes=-5", CONTENT[-5:]),
        ("bytes=7-", CONTENT[7 : 7 + MAX_RANGE_BYTES]),
        ("bytes=2559990-", CONTENT[-10:]),
    ],
    ids=["middle", "tail", "long", "to the end"],
)
def test_ranges(get, asked, expected):
    response = get(Range=asked)
    assert (response.status_code, b"".join(response)) == (206, expected)
    assert response["Content-Range"].endswith(f"/{len(CONTENT)}")


def test_a_range_past_the_end_is_refused(get):
    assert get(Range="bytes=9999999-").status_code == 416


def test_no_header_identifies_the_file(get):
    response = get()
    assert b"".join(response) == CONTENT
    assert set(response.headers) == {"Content-Type", "Content-Length", "Accept-Ranges"}


def test_nginx_is_handed_the_file(get, settings):
    settings.NGINX_MEDIA_LOCATION = "/protected/"
    response = get()
    assert (response["X-Accel-Redirect"], response.content) == ("/protected/playable.mp4", b"")

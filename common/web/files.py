"""Sending stored files and receiving uploads. Callers check permission first."""

import mimetypes
import re
from pathlib import Path
from urllib.parse import quote

from django.conf import settings
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from werkzeug.exceptions import RequestedRangeNotSatisfiable
from werkzeug.utils import send_file as werkzeug_send_file

# A paused player stops reading. Short replies keep it from holding one of the server's threads.
MAX_RANGE_BYTES = 2**20


def send_file(request: HttpRequest, path: Path) -> HttpResponseBase:
    """Send a file, honouring `Range`, with no name, date or ETag that could identify it."""
    if not path.is_file():
        raise Http404
    content_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
    if location := settings.NGINX_MEDIA_LOCATION:
        target = location.rstrip("/") + "/" + path.relative_to(settings.MEDIA_ROOT).as_posix()
        return HttpResponse(content_type=content_type, headers={"X-Accel-Redirect": quote(target)})

    environ = {"REQUEST_METHOD": request.method}
    if byte_range := request.headers.get("Range"):
        environ["HTTP_RANGE"] = _capped_range(byte_range)
    try:
        sent = werkzeug_send_file(path, environ, content_type, conditional=True, etag=False)
    except RequestedRangeNotSatisfiable:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{path.stat().st_size}"})
    kept = ("Content-Type", "Content-Length", "Content-Range")
    headers = {name: sent.headers[name] for name in kept if name in sent.headers}
    return StreamingHttpResponse(
        sent.response, status=sent.status_code, headers={**headers, "Accept-Ranges": "bytes"}
    )


def _capped_range(byte_range: str) -> str:
    if match := re.fullmatch(r"bytes=(\d{1,18})-(\d{0,18})", byte_range):
        last = int(match[1]) + MAX_RANGE_BYTES - 1
        return f"bytes={match[1]}-{min(last, int(match[2] or last))}"
    return byte_range


def uploaded_path(file: UploadedFile, spare: Path) -> Path:
    """Return an upload's path on disk. One that Django holds in memory is written to `spare`."""
    if isinstance(file, TemporaryUploadedFile):
        return Path(file.temporary_file_path())  # Django deletes it when the request ends
    spare.write_bytes(file.read())
    return spare

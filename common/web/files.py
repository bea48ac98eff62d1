"""Sending stored files and receiving uploads. Callers check permission first."""

import io
import mimetypes
import os
import re
from pathlib import Path
from urllib.parse import quote

from django.conf import settings
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase

ONE_RANGE = re.compile(r"bytes=(?:(\d{1,30})-(\d{1,30})?|-(\d{1,30}))", re.ASCII | re.IGNORECASE)


class _FilePart(io.FileIO):
    """A file that reads as if it ended at `stop`, for servers that send on past Content-Length."""

    stop = 0

    def read(self, size: int | None = -1) -> bytes:
        left = max(0, self.stop - self.tell())
        return super().read(left if size is None or size < 0 else min(size, left))


def send_file(request: HttpRequest, path: Path) -> HttpResponseBase:
    """Send a file, honouring `Range`, with no name, date or ETag that could identify it."""
    if not path.is_file():
        raise Http404
    content_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
    if location := settings.NGINX_MEDIA_LOCATION:
        target = location.rstrip("/") + "/" + path.relative_to(settings.MEDIA_ROOT).as_posix()
        return HttpResponse(content_type=content_type, headers={"X-Accel-Redirect": quote(target)})
    if request.headers.get("If-Match", "*") != "*":
        return HttpResponse(status=412)

    file = _FilePart(path)
    size = os.fstat(file.fileno()).st_size  # of the open file: a trim may replace the path's
    asked = _asked_range(request, size)
    if asked is not None and not asked:
        file.close()
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    part = asked or range(size)
    response: HttpResponseBase
    if request.method == "HEAD":  # waitress would send the body
        file.close()
        response = HttpResponse(content_type=content_type)
    else:
        # Given a seekable file, waitress sends it from its I/O loop. An iterator would hold one
        # of its threads for as long as a paused player does not read.
        file.seek(part.start)
        file.stop = part.stop
        response = FileResponse(file, content_type=content_type)
        del response["Content-Disposition"]
    response["Content-Length"], response["Accept-Ranges"] = len(part), "bytes"
    if asked:
        response.status_code = 206
        response["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    return response


def _asked_range(request: HttpRequest, size: int) -> range | None:
    """Return the bytes asked for that exist, or None if the whole file is to be sent.

    As HTTP allows, several ranges or another unit get the whole file. So does `If-Range`, since
    no date or tag is given out that it could match.
    """
    match = ONE_RANGE.fullmatch(request.headers.get("Range", ""))
    if not match or "If-Range" in request.headers:
        return None
    first, last, suffix = match.groups()
    if suffix:
        return range(max(0, size - int(suffix)), size)
    return range(int(first), min(int(last) + 1, size) if last else size)


def uploaded_path(file: UploadedFile, spare: Path) -> Path:
    """Return an upload's path on disk. One that Django holds in memory is written to `spare`."""
    if isinstance(file, TemporaryUploadedFile):
        return Path(file.temporary_file_path())  # Django deletes it when the request ends
    spare.write_bytes(file.read())
    return spare

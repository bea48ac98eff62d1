"""Refusing, with a message, an upload that the disk has no room for."""

import json
import shutil
import tempfile
from contextlib import suppress
from typing import Any

from django.template.loader import render_to_string
from waitress.parser import HTTPRequestParser

from common.errors import is_disk_full
from endoquiz.errors import DISK_FULL, is_api


class SpoolingParser(HTTPRequestParser):
    """Read a request as waitress does, which on a full disk would just drop the connection."""

    error: Any

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            spooled = self.content_length > self.adj.inbuf_overflow
            # Django copies it once more. Filling the disk would make trainees' answers fail too.
            fits = not spooled or 2 * self.content_length < _free_bytes()
            self.body_rcv.buf = _Spool(self.body_rcv.buf, fits)

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        if self.completed and not self.error and self.body_rcv is not None:
            self.error = None if self.body_rcv.buf.fits else _DiskFull(is_api(self.path))
        return consumed


def _free_bytes() -> int:
    return shutil.disk_usage(tempfile.gettempdir()).free


class _Spool:
    """A body's buffer. What does not fit is read and dropped: a browser listens only afterwards."""

    def __init__(self, buffer: Any, fits: bool) -> None:
        self.buffer, self.fits = buffer, fits

    def append(self, data: bytes) -> None:
        try:
            if self.fits:
                self.buffer.append(data)
        except OSError as error:
            if not is_disk_full(error):
                raise
            self.fits = False
            self.close()

    def close(self) -> None:
        with suppress(OSError):  # it flushes
            self.buffer.close()

    def getfile(self) -> Any:
        return self.buffer.getfile()

    def __len__(self) -> int:
        return len(self.buffer) if self.fits else 0


class _DiskFull:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        if self.as_json:
            kind, body = "application/json", json.dumps({"detail": DISK_FULL})
        else:
            kind = "text/html; charset=utf-8"
            body = render_to_string("refusal.html", {"message": DISK_FULL})
        return "507 Insufficient Storage", [("Content-Type", kind)], body.encode()

"""Synthetic pictures with a manifest, as an instructor would bring them."""

import io
import zipfile

import cv2
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.factories import texture

HEADER = "case,file,patient,diagnosis"


def picture(number):
    return cv2.imencode(".png", texture(number % 2, number))[1].tobytes()


def bank(count=6, folder="", classes=("benign", "neoplastic"), more_rows=()):
    """File contents by name."""
    rows = [f"c{n},{folder}{n}.png,p{n // 2},{classes[n % 2]}" for n in range(count)]
    files = {f"{folder}{n}.png": picture(n) for n in range(count)}
    return files | {"cases.csv": "\n".join([HEADER, *rows, *more_rows]).encode()}


def saved(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder / "cases.csv"


def zipped(files, prefix=""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(prefix + name, content)
    return {"cases.zip": buffer.getvalue()}


def as_form(files):
    return {"files": [SimpleUploadedFile(name, content) for name, content in files.items()]}

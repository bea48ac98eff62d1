"""Unpack an uploaded zip, within limits and never outside its folder."""

import contextlib
import io
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath

from common import limits
from common.errors import Refusal, is_disk_full
from common.text import fold

JUNK_NAMES = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}
ENCRYPTED, UTF8_NAME = 0x1, 0x800
# zipfile inflates these a piece at a time; a piece of bzip2 or LZMA can swell without bound.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# Windows writes names in the code page of its language. zipfile reads them all as the first.
CODE_PAGES = (437, 850, 852, 866, 857, 737, 775, 855, 862, 720, 874, 1258, 932, 936, 949, 950, 1252)


class _ZipReader(io.BufferedReader):
    """A reader that caps each read, since zipfile loads the whole member list in one."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > limits.MAX_ZIP_DIRECTORY_BYTES:
            raise _too_many_files()
        return super().read(size)


def unpack(zip_path: Path, folder: Path) -> list[Path]:
    """Unpack a zip and return its sorted relative paths, less what macOS and Windows add."""
    try:
        with _ZipReader(io.FileIO(zip_path)) as file, zipfile.ZipFile(file) as archive:
            members = _members(archive)
            folder.mkdir(parents=True, exist_ok=True)
            _check_space(sum(member.file_size for member in members.values()), folder)
            for path, member in members.items():
                _extract(archive, member, folder / path)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise Refusal("The zip is truncated or damaged. Make it again.") from error
    return sorted(members)


def recode_names(files: Mapping[str, Path], expected: Iterable[str]) -> Mapping[str, Path]:
    """Rename unpacked files by the code page that gives most of the expected names.

    A zip does not say which code page its names are in, but the manifest spells them rightly.
    """
    known = {fold(part) for name in expected for part in name.split("/")}

    def strangers(name: str) -> int:
        return sum(not part.isascii() and fold(part) not in known for part in name.split("/"))

    doubtful = [name for name in files if strangers(name)]
    readings = ({name: _recoded(name, page) for name in doubtful} for page in CODE_PAGES)
    best = min(readings, key=lambda reading: sum(map(strangers, reading.values())))
    renamed = {best.get(name, name): path for name, path in files.items()}
    return renamed if len(renamed) == len(files) else files


def _recoded(name: str, code_page: int) -> str:
    try:
        # In East Asian code pages, what was taken for a backslash may be half of a character.
        return name.replace("/", "\\").encode("cp437").decode(f"cp{code_page}").replace("\\", "/")
    except UnicodeError:
        return name


def _members(archive: zipfile.ZipFile) -> dict[Path, zipfile.ZipInfo]:
    members: dict[Path, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        name = _name(member)
        parts = PurePosixPath(name).parts
        if name.startswith("/") or ".." in parts or any(PureWindowsPath(p).drive for p in parts):
            raise Refusal(f"The zip names a path outside itself: {name}")
        if name.endswith("/") or not parts or is_junk(parts):
            continue
        if stat.S_ISLNK(member.external_attr >> 16):
            raise Refusal(f"{name} in the zip is a link. Put the file itself in the zip.")
        if member.flag_bits & ENCRYPTED:
            raise Refusal("The zip has a password. Make it again without one.")
        if member.compress_type not in METHODS:
            raise Refusal(
                "The zip uses a compression method that is not supported. "
                "Make smaller zips, or choose the method Deflate."
            )
        if members.setdefault(Path(*parts), member) is not member:
            raise Refusal(f"The zip holds {name} twice.")
        if len(members) > limits.MAX_ZIP_FILES:
            raise _too_many_files()
    return members


def _too_many_files() -> Refusal:
    return Refusal(f"The zip holds over {limits.MAX_ZIP_FILES:,} files. Split it.")


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & UTF8_NAME:
        # macOS writes UTF-8 without saying so; Windows writes its old code page.
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def is_junk(parts: tuple[str, ...]) -> bool:
    return parts[-1].startswith(("._", "~$")) or any(part.lower() in JUNK_NAMES for part in parts)


def _check_space(size: int, folder: Path) -> None:
    """Refuse a zip too large to unpack. Stated sizes are safe: zipfile never reads past them."""
    if size > limits.MAX_UNPACKED_BYTES:
        limit = limits.MAX_UNPACKED_BYTES / limits.GIB
        raise Refusal(f"The zip unpacks to more than the limit of {limit:g} GiB. Split it.")
    if size > shutil.disk_usage(folder).free:
        raise Refusal("The server's disk has no room to unpack the zip.")


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as source, target.open("wb") as file:
            shutil.copyfileobj(source, file)
    except OSError as error:
        if is_disk_full(error):
            raise
        raise Refusal(f"{_name(member)} cannot be unpacked: {error.strerror}.") from error

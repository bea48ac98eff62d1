"""Finding the file that a manifest row names."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from common.errors import Refusal
from common.text import fold

Locate = Callable[[str], Path]


def folder_locator(folder: Path) -> Locate:
    """Return a locator for files under `folder` that ignores case, as Windows and macOS do."""

    @cache
    def listing(parent: Path) -> dict[str, Path]:
        return {fold(path.name): path for path in parent.iterdir()} if parent.is_dir() else {}

    def locate(name: str) -> Path:
        path = folder
        for part in Path(name).parts:
            exact = path / part
            path = exact if exact.exists() else listing(path).get(fold(part), exact)
        if path.is_dir():
            raise Refusal("That is a folder, not a file.")
        if not path.is_file():
            raise Refusal("The file was not found. Paths are relative to the manifest.")
        return path

    return locate


def among(files: Mapping[str, Path]) -> Locate:
    """Return a locator for uploaded files only, so that no name can reach the server's disk.

    Browsers drop folder names and zips add them, so the longest common ending of paths wins.
    """
    by_name: dict[str, list[tuple[list[str], Path]]] = defaultdict(list)
    for uploaded_name, path in files.items():
        parts = _reversed_parts(uploaded_name)
        by_name[parts[0]].append((parts, path))

    def locate(name: str) -> Path:
        wanted = _reversed_parts(name)
        if ".." in wanted:
            raise Refusal("The path leads outside the upload.")
        candidates = [
            (len(parts), path)
            for parts, path in by_name.get(wanted[0], [])
            if all(have == want for have, want in zip(parts, wanted, strict=False))
        ]
        if not candidates:
            raise Refusal("The file is not in the upload.")
        gaps = [abs(depth - len(wanted)) for depth, _ in candidates]
        if gaps.count(min(gaps)) > 1:
            raise Refusal("Several uploaded files have this name. Add the folder in the manifest.")
        return candidates[gaps.index(min(gaps))][1]

    return locate


def _reversed_parts(name: str) -> list[str]:
    return [fold(part) for part in reversed(PurePosixPath(name).parts)] or [""]

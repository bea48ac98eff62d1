"""Finding the file that a manifest row names."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from cases.importing.archives import recode_names
from common.errors import Refusal
from common.text import fold

Locate = Callable[[str], Path]
Parts = tuple[str, ...]


def folder_locator(folder: Path) -> Locate:
    """Return a locator for files under `folder` that ignores case, as Windows and macOS do."""

    @cache
    def listing(parent: Path) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        for path in parent.iterdir() if parent.is_dir() else ():
            paths[fold(path.name)].append(path)
        return paths

    def locate(name: str) -> Path:
        path = folder
        for part in Path(name).parts:
            exact = path / part
            path, *others = [exact] if exact.exists() else listing(path).get(fold(part), [exact])
            if others:
                raise Refusal("Several files have nearly this name. Spell it exactly.")
        if path.is_dir():
            raise Refusal("That is a folder, not a file.")
        if not path.is_file():
            raise Refusal("The file was not found. Paths are relative to the manifest.")
        return path

    return locate


class UploadLocator:
    """A locator for uploaded files only, so that no name can reach the server's disk.

    Browsers drop folder names and zips add them, so the longest common ending of paths wins.
    It must win both ways: among the files that a row could mean, and among the rows that could
    mean that file. `names` are all the paths in the manifest.
    """

    def __init__(self, files: Mapping[str, Path], names: Sequence[str]) -> None:
        self._files = recode_names(files, names)
        self._by_ending_and_depth: dict[Parts, dict[int, list[str]]] = defaultdict(dict)
        for file in self._files:
            parts = _parts(file)
            for ending in _endings(parts):
                self._by_ending_and_depth[ending].setdefault(len(parts), []).append(file)
        self._matches = {wanted: self._best_files(wanted) for wanted in map(_parts, names)}
        self._claims: dict[str, list[int]] = defaultdict(list)
        for length, best in self._matches.values():
            for file in best:
                self._claims[file].append(length if len(best) == 1 else 0)

    def __call__(self, name: str) -> Path:
        wanted = _parts(name)
        if ".." in wanted:
            raise Refusal("The path leads outside the upload.")
        length, best = self._matches[wanted]
        if len(best) > 1:
            raise Refusal("Several uploaded files have this name. Add the folder in the manifest.")
        if not best or length < max(self._claims[best[0]]):
            raise Refusal("The file is not in the upload.")
        if self._claims[best[0]].count(length) > 1:
            raise Refusal(
                "Several rows could mean the one uploaded file of this name, so none was given it. "
                "Send their files in a zip that keeps the folders."
            )
        return self._files[best[0]]

    @property
    def unlisted(self) -> list[str]:
        """The uploaded files that no row means."""
        return [file for file in self._files if file not in self._claims]

    def _best_files(self, wanted: Parts) -> tuple[int, list[str]]:
        """Return the length of the longest common ending, and the least deep files that have it."""
        if ".." not in wanted:
            for ending in _endings(wanted):
                by_depth = self._by_ending_and_depth.get(ending, {})
                # A file in another folder is another file: one path must end with all of the other.
                depth = min(by_depth, default=0) if ending == wanted else len(ending)
                if depth in by_depth:
                    return len(ending), by_depth[depth]
        return 0, []


def _parts(name: str) -> Parts:
    return tuple(fold(part) for part in PurePosixPath(name).parts)


def _endings(parts: Parts) -> list[Parts]:
    """Return the path, then what is left as each leading folder is dropped."""
    return [parts[start:] for start in range(len(parts))]

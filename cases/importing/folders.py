"""A folder or zip with no manifest, as the command line imports it."""

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from cases.importing.archives import unpack
from cases.importing.manifests import ManifestRow
from cases.importing.patterns import is_clutter, rows_from_pattern, with_distinct_names
from cases.importing.pseudonyms import generated_case_name, generated_pseudonym
from cases.models import Collection
from common.errors import Refusal
from common.files import scratch_folder
from common.text import quoted


@contextmanager
def opened_folder(source: Path) -> Iterator[dict[str, Path]]:
    """Yield the files of a folder or zip by their paths within it, less clutter."""
    with scratch_folder(Path(settings.FILE_UPLOAD_TEMP_DIR)) as scratch:
        if source.is_dir():
            root, paths = source, [p.relative_to(source) for p in source.rglob("*") if p.is_file()]
        elif not source.exists():
            raise Refusal(f"There is no folder or zip {source}.")
        elif source.suffix.lower() == ".zip" or zipfile.is_zipfile(source):
            root, paths = scratch, unpack(source, scratch)
        else:
            raise Refusal(f"--pattern is for a folder or a zip, and {source.name} is neither.")
        names = {_printable(path): root / path for path in paths}
        yield {name: path for name, path in names.items() if not is_clutter(name)}


def _printable(path: Path) -> str:
    return path.as_posix().encode(errors="replace").decode()


def matching_rows(files: Mapping[str, Path], pattern: str) -> list[ManifestRow]:
    """Return a row for each file that fits, looking inside a folder that only wraps the others."""
    if not files:
        raise Refusal("There is no clip or picture in it.")
    wrapper = ""
    while not (rows := rows_from_pattern((n.removeprefix(wrapper) for n in files), pattern)):
        tops = {name.removeprefix(wrapper).partition("/")[:2] for name in files}
        if len(tops) > 1 or not all(slash for _, slash in tops):
            raise Refusal(
                f"No file fits the pattern {quoted(pattern)}. It must spell out a whole path "
                f"without its extension, and one path is {quoted(min(files))}."
            )
        wrapper += "".join(tops.pop())
    return [replace(row, file=wrapper + row.file) for row in rows]


def named_rows(
    collection: Collection, rows: Sequence[ManifestRow], identities: Mapping[str, str]
) -> list[ManifestRow]:
    """Give rows their final names. `identities` holds, by file, the patient that it names."""
    by_case = {_case_key(row): identities[row.file] for row in rows if identities.get(row.file)}

    def with_patient(row: ManifestRow) -> ManifestRow:
        # A picture that names nobody goes with the files of its case that do.
        identity = "" if row.patient else identities.get(row.file) or by_case.get(_case_key(row))
        return replace(row, patient=generated_pseudonym(collection, identity)) if identity else row

    stored = collection.cases.values_list("name", "label__name", "patient__pseudonym")
    owners = {name: (diagnosis, patient) for name, diagnosis, patient in stored}
    return [
        replace(row, alias=generated_case_name(collection, row.case))
        for row in with_distinct_names([*map(with_patient, rows)], owners)
    ]


def _case_key(row: ManifestRow) -> tuple[str, ...]:
    return row.case, row.diagnosis, row.subtype

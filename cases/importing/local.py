"""Importing from the server's own disk, for the command line: a manifest, a folder or a zip."""

import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.functional import cached_property

from cases.collections.services import create_collection, find_collection, set_parameters
from cases.importing.archives import unpack
from cases.importing.classes import resolve_classes
from cases.importing.locating import Locate, folder_locator
from cases.importing.manifests import ManifestRow, read_features, read_manifest
from cases.importing.patterns import is_clutter, matching_rows, with_distinct_names
from cases.importing.pseudonyms import generated_case_name, generated_pseudonym
from cases.importing.staging import stage_import
from cases.models import Collection, Upload
from common.errors import Refusal
from common.files import scratch_folder
from common.tables.reading import read_file


@dataclass
class LocalImport:
    """The options of an import into the named collection, which is made if it is missing."""

    collection: str
    classes: Sequence[str]
    positives: Sequence[str]
    mapping: Mapping[str, str]  # of diagnoses to classes
    parameters: Mapping[str, Any]
    features_file: Path | None
    draft: bool
    mask_field: bool
    tell: Callable[[str], None]  # takes notes for the user

    def stage_manifest(self, manifest: Path) -> Upload:
        if manifest.is_dir() or manifest.suffix.lower() == ".zip":
            raise Refusal(
                f"Say how the files in {manifest} are named, as in "
                "--pattern '{diagnosis}/{patient}/{case}', or give a manifest."
            )
        name, locate = manifest.name, folder_locator(manifest.parent)
        rows = read_manifest(read_file(manifest), name, lambda file: bool(_identity(locate, file)))
        collection, rows = self._prepare(name, rows)
        return stage_import(collection, name, rows, locate, **self._staging)

    def stage_folder(self, source: Path, pattern: str) -> Upload:
        from cases.media.decoding import SUFFIXES, is_medium

        name = source.resolve().name
        with _opened_folder(source) as files:
            media = {
                file: path
                for file, path in files.items()
                if path.suffix.lower() in SUFFIXES or is_medium(path)
            }
            for file in sorted(files.keys() - media):
                self.tell(f"{file}: skipped. It is not a clip or a picture.")
            rows, locate = matching_rows(media, pattern), media.__getitem__
            identities = {row.file: _identity(locate, row.file) for row in rows if not row.patient}
            collection, rows = self._prepare(name, rows)
            rows = _named_rows(collection, rows, identities)
            if not all(row.patient for row in rows):
                self.tell("Where no patient is named, each case is taken for its own patient.")
            return stage_import(
                collection,
                name,
                rows,
                locate,
                unlisted=sorted(media.keys() - {row.file for row in rows}),
                why_unlisted="Its path does not fit the pattern.",
                **self._staging,
            )

    @cached_property
    def _features(self) -> dict[str, list[float]] | None:
        file = self.features_file
        return read_features(read_file(file), file.name) if file else None

    @property
    def _staging(self) -> dict[str, Any]:
        return {"features": self._features, "draft": self.draft, "mask_field": self.mask_field}

    def _prepare(
        self, source: str, rows: list[ManifestRow]
    ) -> tuple[Collection, list[ManifestRow]]:
        """Make the collection and its classes, and return the rows as `resolve_classes` does."""
        brings_cases = self._features or any(row.file for row in rows)
        with transaction.atomic():
            collection = find_collection(self.collection) or create_collection(self.collection)
            if not (brings_cases or collection.cases.exists()):
                raise Refusal(f"{source} names no files. Add a column file, or --features.")
            set_parameters(collection, self.parameters)
            rows = resolve_classes(collection, rows, self.positives, self.mapping, self.classes)
        for label in collection.labels.all():
            self.tell(f"{'Positive' if label.positive else 'Negative'} class: {label}")
        return collection, rows


@contextmanager
def _opened_folder(source: Path) -> Iterator[dict[str, Path]]:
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


def _named_rows(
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


def _identity(locate: Locate, file: str) -> str:
    """Return the patient that a file names. Why one cannot be read is said when it is copied."""
    from cases.media.originals import patient_identity

    with suppress(Refusal, OSError):
        return patient_identity(locate(file))
    return ""

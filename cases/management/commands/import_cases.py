from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from django.db import transaction

from cases.checking.masking import MaskEdit, change_masks
from cases.collections.services import create_collection, find_collection, set_parameters
from cases.editing.converting import request_masking
from cases.importing.classes import resolve_classes
from cases.importing.folders import matching_rows, named_rows, opened_folder
from cases.importing.locating import Locate, folder_locator
from cases.importing.manifests import ManifestRow, read_features, read_manifest
from cases.importing.staging import stage_import
from cases.importing.uploads import outcome_counts
from cases.models import Collection, Outcome, Upload
from cases.parameters import PRESETS
from cases.rebuilds import latest_rebuild
from common.arguments import add_pairs
from common.errors import Refusal
from common.tables.reading import read_file
from jobs.waiting import wait_for


class Command(BaseCommand):
    help = "Create or extend a collection from a manifest, a folder or a zip, then rebuild it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("manifest", type=Path, help="or, with --pattern, a folder or zip")
        parser.add_argument("--pattern", help="as in {diagnosis}/{patient}/{case}/*")
        repeated: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument("--class", metavar="NAME", help="name each class, in order", **repeated)
        parser.add_argument("--positive", metavar="LABEL", help="a class not to miss", **repeated)
        add_pairs(parser, "--map", "VALUE=LABEL", "read a diagnosis as one of the classes")
        parser.add_argument("--mask", choices=["field"], help="black out all but the field of view")
        parser.add_argument("--draft", action="store_true", help="keep new files from trainees")
        parser.add_argument("--features", type=Path, metavar="FILE", help="a row for each case")
        parser.add_argument("--preset", choices=PRESETS, help="the papers' parameters")
        add_pairs(parser, "--set", "NAME=VALUE", "change a parameter of the method")

    def handle(self, *, manifest: Path, pattern: str | None, **options: Any) -> None:
        if pattern is not None:
            upload = self._stage_folder(manifest, pattern, options)
        elif manifest.is_dir() or manifest.suffix.lower() == ".zip":
            raise Refusal(
                f"Say how the files in {manifest} are named, as in "
                "--pattern '{diagnosis}/{patient}/{case}', or give a manifest."
            )
        else:
            upload = self._stage_manifest(manifest, options)
        assert upload.job
        wait_for(upload.job)
        failures = self._report(upload, has_rows=pattern is None)
        if options["mask"]:  # files that were stored already
            cases = upload.entries.exclude(case=None).values("case")
            unmasked = upload.collection.media.filter(case__in=cases, mask__isnull=True)
            if change_masks(upload.collection, unmasked, MaskEdit(field="find")):
                wait_for(request_masking(upload.collection))
        wait_for(latest_rebuild(upload.collection))
        if failures:
            names = upload.entries.values("name")
            what = "cases" if names.distinct().count() == names.count() and not pattern else "files"
            raise Refusal(f"{failures} of {names.count()} {what} could not be imported.")

    def _stage_manifest(self, manifest: Path, options: dict[str, Any]) -> Upload:
        locate = folder_locator(manifest.parent)
        rows = read_manifest(
            read_file(manifest), manifest.name, lambda f: bool(_identity(locate, f))
        )
        collection, rows, staging = self._prepare(manifest.name, rows, options)
        return stage_import(collection, manifest.name, rows, locate, **staging)

    def _stage_folder(self, source: Path, pattern: str, options: dict[str, Any]) -> Upload:
        from cases.media.decoding import SUFFIXES, is_medium

        name = source.resolve().name
        with opened_folder(source) as files:
            media = {
                file: path
                for file, path in files.items()
                if path.suffix.lower() in SUFFIXES or is_medium(path)
            }
            for file in sorted(files.keys() - media):
                self.stderr.write(f"{file}: skipped. It is not a clip or a picture.")
            rows, locate = matching_rows(media, pattern), media.__getitem__
            identities = {row.file: _identity(locate, row.file) for row in rows if not row.patient}
            collection, rows, staging = self._prepare(name, rows, options)
            rows = named_rows(collection, rows, identities)
            if not all(row.patient for row in rows):
                self.stderr.write(
                    "Where no patient is named, each case is taken for its own patient."
                )
            return stage_import(
                collection,
                name,
                rows,
                locate,
                unlisted=sorted(media.keys() - {row.file for row in rows}),
                why_unlisted="Its path does not fit the pattern.",
                **staging,
            )

    def _prepare(
        self, source: str, rows: list[ManifestRow], options: dict[str, Any]
    ) -> tuple[Collection, list[ManifestRow], dict[str, Any]]:
        """Make the collection and its classes. Also return the options for `stage_import`."""
        name, features = options["collection"], options["features"]
        values = read_features(read_file(features), features.name) if features else None
        with transaction.atomic():
            collection = find_collection(name) or create_collection(name)
            if not (values or any(row.file for row in rows) or collection.cases.exists()):
                raise Refusal(f"{source} names no files. Add a column file, or --features.")
            set_parameters(collection, PRESETS.get(options["preset"], {}) | dict(options["set"]))
            rows = resolve_classes(
                collection, rows, options["positive"], dict(options["map"]), options["class"]
            )
        for label in collection.labels.all():
            self.stderr.write(f"{'Positive' if label.positive else 'Negative'} class: {label}")
        staging = {
            "features": values,
            "draft": options["draft"],
            "mask_field": bool(options["mask"]),
        }
        return collection, rows, staging

    def _report(self, upload: Upload, has_rows: bool) -> int:
        for entry in upload.entries.exclude(message=""):
            where = f"Row {entry.row}, " if has_rows else ""
            self.stderr.write(f"{where}{entry}: {entry.outcome}. {entry.message}")
        counts = outcome_counts(upload)
        self.stdout.write(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
        return counts.get(Outcome.FAILED, 0) + counts.get(Outcome.WAITING, 0)


def _identity(locate: Locate, file: str) -> str:
    """Return the patient that a file names. Why one cannot be read is said when it is copied."""
    from cases.media.originals import patient_identity

    with suppress(Refusal, OSError):
        return patient_identity(locate(file))
    return ""

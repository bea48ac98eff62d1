from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from django.db import transaction

from cases.collections.services import create_collection, find_collection, set_parameters
from cases.importing.classes import resolve_classes
from cases.importing.locating import folder_locator
from cases.importing.manifests import read_features, read_manifest
from cases.importing.staging import stage_import
from cases.importing.uploads import outcome_counts
from cases.models import Outcome, Upload
from cases.parameters import PRESETS
from cases.rebuilds import latest_rebuild
from common.arguments import add_pairs
from common.errors import Refusal
from common.tables.reading import read_file
from jobs.waiting import wait_for


class Command(BaseCommand):
    help = "Create or extend a collection from a manifest, then rebuild it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("manifest", type=Path)
        repeated: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument("--class", metavar="NAME", help="name each class, in order", **repeated)
        parser.add_argument("--positive", metavar="LABEL", help="a class not to miss", **repeated)
        add_pairs(parser, "--map", "VALUE=LABEL", "read a diagnosis as one of the classes")
        parser.add_argument("--features", type=Path, metavar="FILE", help="a row for each case")
        parser.add_argument("--preset", choices=PRESETS, help="the papers' parameters")
        add_pairs(parser, "--set", "NAME=VALUE", "change a parameter of the method")

    def handle(self, *, manifest: Path, features: Path | None, **options: Any) -> None:
        rows = read_manifest(read_file(manifest), manifest.name)
        values = read_features(read_file(features), features.name) if features else None
        with transaction.atomic():
            name = options["collection"]
            collection = find_collection(name) or create_collection(name)
            if not (values or any(row.file for row in rows) or collection.cases.exists()):
                raise Refusal(f"{manifest.name} names no files. Add a column file, or --features.")
            set_parameters(collection, PRESETS.get(options["preset"], {}) | dict(options["set"]))
            rows = resolve_classes(
                collection, rows, options["positive"], dict(options["map"]), options["class"]
            )
        for label in collection.labels.all():
            self.stderr.write(f"{'Positive' if label.positive else 'Negative'} class: {label}")
        locate = folder_locator(manifest.parent)
        upload = stage_import(collection, manifest.name, rows, locate, features=values)
        assert upload.job
        wait_for(upload.job)
        failures = self._report(upload)
        wait_for(latest_rebuild(collection))
        if failures:
            raise Refusal(f"{failures} of {len(rows)} cases could not be imported.")

    def _report(self, upload: Upload) -> int:
        for entry in upload.entries.exclude(message=""):
            self.stderr.write(f"Row {entry.row}, {entry}: {entry.outcome}. {entry.message}")
        counts = outcome_counts(upload)
        self.stdout.write(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
        return counts.get(Outcome.FAILED, 0) + counts.get(Outcome.WAITING, 0)

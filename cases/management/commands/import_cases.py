from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from cases.checking.masking import MaskEdit, change_masks
from cases.editing.converting import request_masking
from cases.importing.local import LocalImport
from cases.importing.uploads import outcome_counts
from cases.models import Outcome, Upload
from cases.parameters import PRESETS
from cases.rebuilds import latest_rebuild, wait_for_rebuild
from common.arguments import add_pairs
from common.errors import Refusal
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
        local = LocalImport(
            options["collection"],
            classes=options["class"],
            positives=options["positive"],
            mapping=dict(options["map"]),
            parameters=PRESETS.get(options["preset"], {}) | dict(options["set"]),
            features_file=options["features"],
            draft=options["draft"],
            mask_field=bool(options["mask"]),
            tell=self.stderr.write,
        )
        if pattern is None:
            upload = local.stage_manifest(manifest)
        else:
            upload = local.stage_folder(manifest, pattern)
        assert upload.job
        wait_for(upload.job)
        failures = self._report(upload, has_rows=pattern is None)
        if options["mask"]:  # files that were stored already
            cases = upload.entries.exclude(case=None).values("case")
            unmasked = upload.collection.media.filter(case__in=cases, mask__isnull=True)
            if change_masks(upload.collection, unmasked, MaskEdit(field="find")):
                wait_for(request_masking(upload.collection))
        wait_for_rebuild(latest_rebuild(upload.collection))
        if failures:
            names = upload.entries.values("name")
            what = "cases" if names.distinct().count() == names.count() and not pattern else "files"
            raise Refusal(f"{failures} of {names.count()} {what} could not be imported.")

    def _report(self, upload: Upload, has_rows: bool) -> int:
        for entry in upload.entries.exclude(message=""):
            where = f"Row {entry.row}, " if has_rows else ""
            self.stderr.write(f"{where}{entry}: {entry.outcome}. {entry.message}")
        counts = outcome_counts(upload)
        self.stdout.write(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
        return counts.get(Outcome.FAILED, 0) + counts.get(Outcome.WAITING, 0)

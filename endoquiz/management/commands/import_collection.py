from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from cases.models import Outcome
from cases.rebuilds import latest_rebuild, wait_for_rebuild
from common.errors import Refusal
from common.text import counted, quoted
from endoquiz.packages.importing import import_package
from jobs.waiting import wait_for


class Command(BaseCommand):
    help = "Make a new collection from a zip that export_collection wrote, then rebuild it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--name", default="", help="instead of the collection's own")

    def handle(self, *, file: Path, name: str, **options: Any) -> None:
        collection, upload, summary, notes = import_package(file, name)
        for note in notes:
            self.stderr.write(note)
        failed = []
        if upload and upload.job:
            wait_for(upload.job)
            failed = list(upload.entries.exclude(outcome=Outcome.IMPORTED))
        for entry in failed:
            self.stderr.write(f"{entry.name}, {entry.file}: {entry.outcome}. {entry.message}")
        wait_for_rebuild(latest_rebuild(collection))
        if failed:
            lost = counted(len(failed), "file")
            raise Refusal(f"{quoted(collection.name)} is imported, except for {lost}.")
        self.stdout.write(f"Imported {quoted(collection.name)}: {summary}.")

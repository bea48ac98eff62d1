from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from accounts.audit.recording import Kind, record
from cases.collections.services import collection_named
from endoquiz.packages.exporting import Export


class Command(BaseCommand):
    help = "Write a collection's published cases and its ratings to a zip, to share them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("file", metavar="FILE", type=Path, help="the zip to create")

    def handle(self, *, collection: str, file: Path, **options: Any) -> None:
        export = Export(collection_named(collection))
        export.save(file)
        record(Kind.EXPORTED, "package", collection=export.selection.collection)
        for note in export.selection.notes():
            self.stderr.write(note)
        size = f"{file.stat().st_size / 1e6:,.1f} MB"
        self.stdout.write(f"Wrote {file} ({size}): {export.package.summary}.")

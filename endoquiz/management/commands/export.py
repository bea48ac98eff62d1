import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import Any

from django.core.management import BaseCommand

from accounts.audit.recording import Kind, record
from cases.collections.services import collection_named
from cases.exports import media_rows
from common.errors import Refusal
from common.tables.writing import csv_lines
from courses.records.exports import answer_rows, imrmc_rows
from difficulty.lists import case_rows
from ratings.lists import rating_rows
from retrieval.exports import frame_rows, neighbour_rows

Table = Callable[..., Iterable[Sequence[Any]]]

OF_TRAINEES: dict[str, Table] = {"answers": answer_rows, "imrmc": imrmc_rows}
TABLES: dict[str, Table] = {
    "cases": case_rows,
    "media": media_rows,
    "neighbours": neighbour_rows,
    "frames": frame_rows,
    "ratings": rating_rows,
    **OF_TRAINEES,
}


class Command(BaseCommand):
    help = "Write one of a collection's tables as CSV, in UTF-8, on standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("table", choices=TABLES)
        parser.add_argument("--pseudonymise", action="store_true", help="hide trainees' names")

    def handle(self, *, collection: str, table: str, pseudonymise: bool, **options: Any) -> None:
        if pseudonymise and table not in OF_TRAINEES:
            raise Refusal(f"--pseudonymise applies to {' and '.join(OF_TRAINEES)}.")
        hiding = {"pseudonymise": True} if pseudonymise else {}
        if reconfigure := getattr(sys.stdout, "reconfigure", None):
            reconfigure(encoding="utf-8", newline="")
        found = collection_named(collection)
        lines = csv_lines(TABLES[table](found, **hiding))
        first = list(islice(lines, 1))  # a table refuses before its first line
        # Now, as the reader may stop early and still have part of it.
        record(Kind.EXPORTED, f"{table}{', pseudonymised' * pseudonymise}", collection=found)
        for line in chain(first, lines):
            self.stdout.write(line, ending="")

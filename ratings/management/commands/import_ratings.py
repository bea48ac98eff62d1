import json
import math
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from cases.collections.services import collection_named
from cases.rebuilds import STATISTICS, request_rebuild, wait_for_rebuild
from common.errors import Refusal
from common.tables.reading import read_file
from common.text import counted, fold, quoted
from ratings.importing.previews import preview_ratings, rating_tables
from ratings.importing.storing import store_ratings
from ratings.layouts.findings import Problem
from ratings.layouts.layout import Choices, Role
from ratings.models import Expertise


class Command(BaseCommand):
    help = "Import physicians' ratings from a CSV, TSV or XLSX file, then refit the difficulty."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("file", type=Path)
        for flag, form, text in (
            ("--map", "VALUE=LABEL", "what a value means; an empty LABEL skips it"),
            ("--rows", "COLUMN=VALUE", "use only the rows that have this value"),
            ("--column", "COLUMN=ROLE[:NAME]", f"what a column holds: {', '.join(Role)}"),
            ("--expertise", "NAME=LEVEL", "expert or non_expert, for a reader or a job title"),
        ):
            parser.add_argument(flag, metavar=form, help=text, action="append", default=[])
        parser.add_argument("--sheet", default="", help="the workbook's sheet to read")
        parser.add_argument(
            "--threshold", type=float, metavar="SCORE", help="the lowest score that is positive"
        )
        parser.add_argument("--keep", choices=["first", "last"], help="of repeated ratings")
        parser.add_argument(
            "--new-readers", action="store_true", help="none of the readers is already here"
        )
        parser.add_argument("--dry-run", action="store_true", help="report and change nothing")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        collection, path = collection_named(options["collection"]), options["file"]
        tables = rating_tables(collection, read_file(path), path.name)
        preview = preview_ratings(collection, tables, _choices(options))
        if problems := preview.findings.problems:
            raise Refusal("\n".join([f"{path.name} was not imported.", *map(_advice, problems)]))
        for notice in preview.findings.notices:
            self.stderr.write(notice, style_func=str)
        if not options["dry_run"]:
            store_ratings(collection, preview)
            # Also when nothing is new: an earlier run may have been stopped before its refit.
            wait_for_rebuild(request_rebuild(collection), [STATISTICS])
        if options["json"]:
            self.stdout.write(json.dumps(preview.summary()))
            return
        self.stdout.write(
            f"{counted(preview.count, 'rating')} of {counted(preview.cases, 'case')} by "
            f"{counted(preview.readers, 'reader')}, {preview.wrong:,} wrong "
            f"({preview.findings.layout.shape}). "
            f"{'Would add' if options['dry_run'] else 'Added'} {preview.added:,} and "
            f"{'change' if options['dry_run'] else 'changed'} {preview.changed:,}."
        )


def _advice(problem: Problem) -> str:
    return f"{problem.message} Use {problem.option}." if problem.option else problem.message


def _choices(options: dict[str, Any]) -> Choices:
    rows: dict[str, list[str]] = {}
    for column, value in _pairs(options, "rows"):
        rows.setdefault(column, []).append(value)
    expertise = {
        name: fold(level).replace("-", "_") for name, level in _pairs(options, "expertise")
    }
    if unknown := set(expertise.values()) - {*Expertise.values, ""}:
        raise Refusal(f"Expertise is expert or non_expert, not {quoted(unknown.pop())}.")
    if not math.isfinite(options["threshold"] or 0):
        raise Refusal("--threshold takes a number.")
    return Choices(
        sheet=options["sheet"],
        columns=dict(_pairs(options, "column")),
        values=dict(_pairs(options, "map")),
        threshold=options["threshold"],
        rows=rows,
        keep=options["keep"] or "",
        expertise=expertise,
        new_readers=options["new_readers"],
    )


def _pairs(options: dict[str, Any], flag: str) -> list[tuple[str, str]]:
    if bad := [text for text in options[flag] if "=" not in text]:
        raise Refusal(f"--{flag} takes two things with = between them, not {quoted(bad[0])}.")
    halves = [text.rpartition("=") for text in options[flag]]
    return [(left.strip(), right.strip()) for left, _, right in halves]

import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from accounts.audit.recording import Kind, record
from cases.collections.services import collection_named
from common.templatetags.figures import fixed
from jobs.waiting import wait_for
from retrieval.classes import NO_SPLIT, named_confusion
from retrieval.comparison.api import ComparisonSerializer
from retrieval.comparison.methods.catalogue import METHODS
from retrieval.comparison.reports import ComparisonReport, comparison_report
from retrieval.comparison.stages import request_comparison

ROW = "{:<38}{:>9}{:>13}{:>13}{:>7}{:>11}"


class Command(BaseCommand):
    help = "Compare retrieval methods on a collection by leave-one-patient-out classification."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("--json", action="store_true", help="print the figures as JSON")

    def handle(self, **options: Any) -> None:
        collection = collection_named(options["collection"])
        wait_for(request_comparison(collection))
        report = comparison_report(collection)
        assert report is not None
        record(Kind.EXPORTED, "comparison", collection=collection)
        for omission in report.omissions:
            self.stderr.write(omission)
        if options["json"]:
            self.stdout.write(json.dumps(ComparisonSerializer(report).data, indent=2))
        else:
            self._write_tables(report)

    def _write_tables(self, report: ComparisonReport) -> None:
        for unit in METHODS:
            if not (methods := report.of_unit(unit)):
                continue
            heading = f"{methods[0].queries} {unit}s, k = {report.k}"
            columns = "accuracy", "sensitivity", "specificity", "AUC", "McNemar p"
            self.stdout.write(ROW.format(heading, *columns))
            for method in methods:
                rates = method.accuracy, method.sensitivity, method.specificity, method.auc
                p = "reference" if method.name == method.reference else f"{method.mcnemar_p:.2g}"
                self.stdout.write(ROW.format(method.name, *(fixed(rate, 3) for rate in rates), p))
            if confusion := named_confusion(report.classes, methods[0].confusion):
                self.stdout.write(
                    "\n".join([f"\nThe vote of {methods[0].name}:", *confusion.lines()])
                )
            self.stdout.write("")
        if not report.has_split:
            self.stdout.write(NO_SPLIT)

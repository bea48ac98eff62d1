import json
from collections.abc import Iterator
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from accounts.audit.recording import Kind, record
from cases.collections.services import collection_named
from cases.rebuilds import STATISTICS, follow_ups
from common.templatetags.figures import fixed, percent
from difficulty.lists import evaluation
from difficulty.prediction.answer_check import ANSWER_CORRELATIONS
from difficulty.prediction.names import ESTIMATORS, PANELS, prediction_titles
from jobs.waiting import wait_for
from retrieval.classes import NO_SPLIT, has_split, named_confusion
from retrieval.radius.verdict import optimism_note

OUTDATED = "These figures describe earlier levels than those in use. Rebuild to renew them."
ALL_RETIRED = "Every case is retired. These figures are from before that."


class Command(BaseCommand):
    help = "Print how well retrieval classifies and how well difficulty is predicted."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("--json", action="store_true", help="print every figure as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        collection = collection_named(options["collection"])
        # Such a job is left over if the command that was waiting for it has been stopped.
        for job in follow_ups(STATISTICS, collection.subject).unfinished().order_by("pk"):
            wait_for(job)
        report = evaluation(collection)
        if not collection.cases.active().exists():
            self.stderr.write(ALL_RETIRED, style_func=str)
        elif report["outdated"]:
            self.stderr.write(OUTDATED, style_func=str)
        record(Kind.EXPORTED, "evaluation", collection=collection)
        if options["json"]:
            self.stdout.write(json.dumps(report, indent=2))
        else:
            self.stdout.write("\n".join(_lines(report, optimism_note(collection))))


def _lines(report: dict[str, Any], optimism: str) -> Iterator[str]:
    retrieval = report["retrieval"]
    yield f"{report['collection']}: {report['cases']} cases of {report['patients']} patients"
    if report["synthetic"]:
        yield "The cases are synthetic and the readers simulated."
    accuracy = f"Retrieval at k = {retrieval['k']}: accuracy {percent(retrieval['accuracy'], 1)}"
    if has_split(report["classes"]):
        yield (
            f"{accuracy}, sensitivity {percent(retrieval['sensitivity'], 1)}, "
            f"specificity {percent(retrieval['specificity'], 1)}, AUC {fixed(retrieval['auc'], 3)}"
        )
    else:
        yield from (NO_SPLIT, accuracy)
    if optimism:
        yield optimism
    yield from _confusion_lines(report, retrieval)
    yield report["trust"]["sentence"]
    for name, title in PANELS.items():
        if (panel := report["difficulty"][name])["cases"]:
            yield from _panel_lines(title, panel, has_split(report["classes"]))
            yield from _confusion_lines(report, panel)
    if (check := report["trainees"]) and check["answers"]:
        yield from _trainee_lines(check, report["trust"])


def _confusion_lines(report: dict[str, Any], part: dict[str, Any]) -> list[str]:
    confusion = named_confusion(report["classes"], part["confusion"])
    return confusion.lines() if confusion else []


def _panel_lines(title: str, panel: dict[str, Any], with_beta: bool) -> Iterator[str]:
    ratings = panel["ratings"]
    yield (
        f"\n{title}: {ratings['count']} ratings of {panel['cases']} cases by {ratings['readers']}, "
        f"{ratings['wrong']} wrong, κ {fixed(ratings['kappa'], 3)}"
    )
    titles = prediction_titles(with_beta).items()
    rows = [(label, panel["correlations"][name]) for name, label in titles]
    yield from _correlation_lines("Correlation with reader error", rows)
    yield f"  {'Ceiling set by readers’ noise':36}{fixed(panel['ceiling'], 3):>7}"
    yield f"  The paper’s regression ran as {ESTIMATORS[panel['paper_estimator']]}."


def _trainee_lines(check: dict[str, Any], headline: dict[str, str]) -> Iterator[str]:
    yield (
        f"\nTrainees: {check['answers']} first answers by {check['trainees']}, "
        f"without {check['left_out']} to cases that they had been shown"
    )
    if check["overall"]["cases"]:
        rows = [(title, check[name]) for name, title in ANSWER_CORRELATIONS.items()]
        yield from _correlation_lines("Correlation with implied difficulty", rows)
        yield f"  {'Ceiling set by trainees’ noise':36}{fixed(check['ceiling'], 3):>7}"
    if check["trust"] != headline:
        yield f"  {check['trust']['sentence']}"


def _correlation_lines(heading: str, rows: list[tuple[str, dict[str, Any]]]) -> Iterator[str]:
    yield f"  {heading:36}{'r':>7}{'95% interval':>17}{'p':>8}"
    for label, correlation in rows:
        r = correlation["pearson"]
        interval = f"{fixed(r['low'])} to {fixed(r['high'])}" if r["low"] is not None else "–"
        yield f"  {label:36}{fixed(r['value'], 3):>7}{interval:>17}{fixed(correlation['p'], 3):>8}"

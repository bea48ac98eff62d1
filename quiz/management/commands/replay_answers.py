import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from common.tables.reading import read_file
from quiz.learning.replay import log_loss, predict, read_log


class Command(BaseCommand):
    help = "Run the learner model over a log of answers, predicting each before seeing it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", type=Path, help="a table in time order: learner, case, diagnosis, correct"
        )
        parser.add_argument("--json", action="store_true", help="include every prediction")

    def handle(self, *args: Any, **options: Any) -> None:
        log = read_log(read_file(options["file"]), options["file"].name)
        predictions = predict(log)
        loss = log_loss(log, predictions)
        if options["json"]:
            self.stdout.write(json.dumps({"log_loss": loss, "predictions": predictions}))
        else:
            self.stdout.write(f"Log loss {loss:.4f} over {len(log):,} answers.")

"""The half of new_rating.py that runs inside a checkout. It uses only what release 1 has too."""

import io
import json
import os
import random
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import django
from django.apps import apps
from django.core.management import call_command, get_commands, load_command_class
from django.db import transaction
from django.utils.module_loading import autodiscover_modules

ANSWERS_PER_CASE, ANSWERS_PER_TRAINEE = 10, 50


def add_cases(folder: Path) -> None:
    """Store the cases with features that are not yet imported, and index them."""
    collection = apps.get_model("cases.Collection").objects.get()
    Case, known = apps.get_model("cases.Case"), collection.cases.count()
    labels = {label.name: label for label in collection.labels.all()}
    cases, features = (
        [line.split(",") for line in (folder / name).read_text().splitlines()[1 + known :]]
        for name in ("cases.csv", "features.csv")
    )
    if not cases:
        return
    with transaction.atomic():
        pseudonyms = dict.fromkeys(row[2] for row in cases)
        patients = {each: collection.patients.create(pseudonym=each) for each in pseudonyms}
        Case.objects.bulk_create(
            Case(
                collection=collection,
                name=name,
                patient=patients[patient],
                label=labels[label],
                features=list(map(float, values)),
            )
            for (name, _, patient, label), (_, *values) in zip(cases, features, strict=True)
        )
    call_command("rebuild", "bank", stdout=io.StringIO())


@transaction.atomic
def add_answers() -> None:
    rng, collection = random.Random(0), apps.get_model("cases.Collection").objects.get()
    User, Item, Answer = map(apps.get_model, ("cases.User", "quiz.Item", "quiz.Answer"))
    labels = list(collection.labels.order_by("name").values_list("pk", flat=True))
    cases = list(collection.cases.order_by("name").values_list("pk", "label"))
    for number in range(len(cases) * ANSWERS_PER_CASE // ANSWERS_PER_TRAINEE):
        trainee = User.objects.create(username=f"simulated-{number}", role="trainee")
        quiz = trainee.quizzes.create(
            collection=collection,
            ability=trainee.abilities.create(collection=collection, answers=ANSWERS_PER_TRAINEE),
            mode="adaptive",
            length=ANSWERS_PER_TRAINEE,
            choices=[],
        )
        items = Item.objects.bulk_create(
            Item(quiz=quiz, position=n, case_id=case, label_id=label, logit=-1, logit_sd=1)
            for n, (case, label) in enumerate(rng.sample(cases, ANSWERS_PER_TRAINEE), 1)
        )
        Answer.objects.bulk_create(
            Answer(
                item=item,
                choice_id=item.label_id if rng.random() < 0.5 else rng.choice(labels),
                seconds=5,
                weight=1,
            )
            for item in items
        )


def add_ratings(path: str) -> None:
    """Import ratings, and leave their rebuild to be the one that is timed."""
    command = load_command_class(get_commands()["import_ratings"], "import_ratings")
    module = sys.modules[command.__module__]
    for name in ("wait_for", "wait_for_rebuild"):
        setattr(module, name, lambda *arguments: None)
    call_command(command, "bank", path, stdout=io.StringIO())


def time_rating(path: str, whole: bool) -> None:
    """Import a rating. Libraries are loaded beforehand, as in a worker, but no data is."""
    autodiscover_modules("tasks")
    import_module("statsmodels.api")
    tasks: Any = import_module("endoquiz.tasks")
    activate = tasks.activate_model
    times: dict[str, float] = {}

    def timed(model: Any) -> None:
        activate(model)
        times["levels"] = time.process_time() - start
        if not whole:
            print(json.dumps(times), flush=True)
            os._exit(0)

    tasks.activate_model = timed
    start = time.process_time()
    call_command("import_ratings", "bank", path, stdout=io.StringIO())
    print(json.dumps(times | {"whole": time.process_time() - start}))


if __name__ == "__main__":
    django.setup()
    task, path = sys.argv[1:]
    if task == "fill":
        add_cases(Path(path))
        add_ratings(f"{path}/ratings.csv")
        add_answers()
    else:
        time_rating(path, whole=task == "whole")

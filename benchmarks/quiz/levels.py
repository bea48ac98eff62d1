"""Level pools on real pictures, imported into a throwaway data folder."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import django
import numpy as np
from django.core.management import call_command

from benchmarks.data import DATA
from quiz.learning.bank import Bank
from quiz.learning.levels import class_targets, draw_pool, level_targets, nearest_level

POOLS = 500


def import_colon() -> None:
    manifest = DATA / "colon-histology" / "cases.csv"
    call_command("import_cases", "colon", manifest, "--positive=malignant", "--set=radius=30")


def import_colon_preset() -> None:
    manifest = DATA / "colon-histology" / "cases.csv"
    call_command("import_cases", "colon-preset", manifest, "--positive=malignant", "--preset=colon")


def import_animals() -> None:
    classes = [f"--class={name}" for name in ("bird", "cat", "deer", "dog", "horse")]
    method = ["--set=radius=8", "--set=step=4"]
    call_command("import_cases", "animals", DATA / "animals" / "cases.csv", *classes, *method)
    call_command("import_ratings", "animals", DATA / "animals" / "votes.csv")


IMPORTS = {"colon": import_colon, "colon-preset": import_colon_preset, "animals": import_animals}


@contextmanager
def imported(description: str | None) -> Iterator[str]:
    """Import the collection named on the command line, and yield its name."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("collection", nargs="?", choices=IMPORTS, default="colon")
    name = parser.parse_args().collection
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="endoquiz.settings",
            ENDOQUIZ_DATA=folder,
            DATABASE_URL="",
            CELERY_BROKER_URL="",
        )
        django.setup()
        call_command("migrate", verbosity=0)
        IMPORTS[name]()
        yield name


def report(bank: Bank, length: int) -> None:
    rng = np.random.default_rng(0)
    aims = {label: class_targets(bank, label) for label in bank.classes}
    cases = zip(bank.label, bank.difficulty, strict=True)
    named = np.array([nearest_level(aims[label], difficulty) for label, difficulty in cases])
    print(f"Pools of {length}: level, target, mean, 95% of pools within, ", end="")
    print("worst and best constant answer, cases used, last answer by counting, ", end="")
    print("cases within a level, cases no harder than level 1's median")
    for level, target in enumerate(level_targets(bank), 1):
        pools = np.array([draw_pool(bank, target, length, rng) for _ in range(POOLS)])
        means = bank.difficulty[pools].mean(axis=1)
        if level == 1:
            median = np.median(bank.difficulty[pools])
        is_class = bank.label[pools][..., None] == bank.classes  # (pools, length, classes)
        constant = is_class.mean(axis=(0, 1))
        guessed = is_class[:, :-1].sum(axis=1).argmin(axis=1) == is_class[:, -1].argmax(axis=1)
        print(
            f"{level}  {target:.3f}  {means.mean():.3f}  "
            f"{np.quantile(abs(means - target), 0.95):.3f}  "
            f"{constant.min():.1%}  {constant.max():.1%}  "
            f"{len(np.unique(pools))}  {guessed.mean():.1%}  "
            f"{np.mean(abs(named[pools] - level) <= 1):.1%}  "
            f"{np.mean(bank.difficulty[pools] <= median):.1%}"
        )


def main() -> None:
    with imported(__doc__) as name:
        from cases.collections.services import collection_named
        from quiz.banks import current_bank

        bank = current_bank(collection_named(name).pk)
    for length in (10, 20):
        report(bank, length)


if __name__ == "__main__":
    main()

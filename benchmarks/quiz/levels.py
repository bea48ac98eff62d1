"""Level pools on real pictures, imported into a throwaway data folder."""

import argparse
import os
import tempfile

import django
import numpy as np
from django.core.management import call_command

from benchmarks.data import DATA
from quiz.learning.bank import Bank
from quiz.learning.levels import draw_pool, level_targets

POOLS = 500


def import_colon() -> None:
    manifest = DATA / "colon-histology" / "cases.csv"
    call_command("import_cases", "colon", manifest, "--positive=malignant", "--set=radius=30")


def import_animals() -> None:
    classes = [f"--class={name}" for name in ("bird", "cat", "deer", "dog", "horse")]
    method = ["--set=radius=8", "--set=step=4"]
    call_command("import_cases", "animals", DATA / "animals" / "cases.csv", *classes, *method)
    call_command("import_ratings", "animals", DATA / "animals" / "votes.csv")


IMPORTS = {"colon": import_colon, "animals": import_animals}


def imported_bank(name: str) -> Bank:
    from cases.collections.services import collection_named
    from quiz.banks import current_bank

    IMPORTS[name]()
    return current_bank(collection_named(name).pk)


def report(bank: Bank, length: int) -> None:
    rng = np.random.default_rng(0)
    print(f"Pools of {length}: level, target, mean, 95% of pools within, ", end="")
    print("worst and best constant answer, cases used, last answer by counting")
    for level, target in enumerate(level_targets(bank), 1):
        pools = np.array([draw_pool(bank, target, length, rng) for _ in range(POOLS)])
        means = bank.difficulty[pools].mean(axis=1)
        is_class = bank.label[pools][..., None] == bank.classes  # (pools, length, classes)
        constant = is_class.mean(axis=(0, 1))
        guessed = is_class[:, :-1].sum(axis=1).argmin(axis=1) == is_class[:, -1].argmax(axis=1)
        print(
            f"{level}  {target:.3f}  {means.mean():.3f}  "
            f"{np.quantile(abs(means - target), 0.95):.3f}  "
            f"{constant.min():.1%}  {constant.max():.1%}  "
            f"{len(np.unique(pools))}  {guessed.mean():.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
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
        bank = imported_bank(name)
    for length in (10, 20):
        report(bank, length)


if __name__ == "__main__":
    main()

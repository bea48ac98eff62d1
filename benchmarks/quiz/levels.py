"""Level pools on colon-histology, imported without ratings into a throwaway data folder."""

import os
import tempfile

import django
import numpy as np
from django.core.management import call_command

from benchmarks.data import DATA
from quiz.learning.bank import Bank
from quiz.learning.levels import draw_pool, level_targets

POOLS = 500


def imported_bank() -> Bank:
    from cases.collections.services import collection_named
    from quiz.banks import current_bank

    manifest = DATA / "colon-histology" / "cases.csv"
    call_command("import_cases", "colon", manifest, "--positive=malignant", "--set=radius=30")
    return current_bank(collection_named("colon").pk)


def report(bank: Bank, length: int) -> None:
    rng = np.random.default_rng(0)
    print(
        f"Pools of {length}: level, target, mean, 95% of pools within, always malignant, ", end=""
    )
    print("cases used, last answer by counting")
    for level, target in enumerate(level_targets(bank), 1):
        pools = np.array([draw_pool(bank, target, length, rng) for _ in range(POOLS)])
        means, classes = bank.difficulty[pools].mean(axis=1), bank.positive[pools]
        guessed = (classes[:, :-1].mean(axis=1) < 0.5) == classes[:, -1]
        print(
            f"{level}  {target:.3f}  {means.mean():.3f}  "
            f"{np.quantile(abs(means - target), 0.95):.3f}  {classes.mean():.1%}  "
            f"{len(np.unique(pools))}  {guessed.mean():.1%}"
        )


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="endoquiz.settings",
            ENDOQUIZ_DATA=folder,
            DATABASE_URL="",
            CELERY_BROKER_URL="",
        )
        django.setup()
        call_command("migrate", verbosity=0)
        bank = imported_bank()
    for length in (10, 20):
        report(bank, length)


if __name__ == "__main__":
    main()

"""Kill an installation at random moments of five kinds of work, and look for anything lost.

All clips are synthetic, and all readers and trainees simulated. It fails on any fault.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.operations.kills.saboteur import Saboteur
from benchmarks.operations.kills.work import Allocating, Publishing, Reading
from benchmarks.operations.synthetic import write_bank
from tests.support.installation import SETUPS, Installation, installation

PATIENTS = 16
KINDS = ("import", "publishing", "round", "rebuild", "allocation")
Results = list[str]


def results(site: Installation, collection: str = "bank") -> Results:
    return [site.run("export", collection, table) for table in ("neighbours", "cases")]


def undisturbed(manifest: Path, ratings: Path) -> dict[str, Results]:
    with installation("sqlite") as site:
        site.run("import_cases", "bank", manifest)
        expected = {"unrated": results(site)}
        site.run("import_ratings", "bank", ratings)
        expected["rated"] = results(site)
        site.run("rebuild", "bank", "--set", "radius=40")
        return expected | {"other radius": results(site)}


def sabotage(
    site: Installation, manifest: Path, ratings: Path, expected: dict[str, Results], kills: int
) -> list[str]:
    """Kill each kind of work `kills` times, and return the faults."""
    saboteur = Saboteur(site)

    def compare(name: str, collection: str = "bank") -> None:
        saboteur.settle()
        if results(site, collection) != expected[name]:
            saboteur.faults.append(f"The {name} exports differ from an undisturbed run's.")

    collection = "bank"
    while left := kills - saboteur.kills["import"]:
        saboteur.run_command("import", left, "import_cases", collection, manifest)
        compare("unrated", collection)
        collection += "+"

    saboteur.run_requests("publishing", kills, Publishing(site))
    site.run("publish", "bank")
    compare("unrated")

    saboteur.run_requests("round", kills, Reading(site, ratings))
    compare("rated")

    while left := kills - saboteur.kills["rebuild"]:
        site.run("rebuild", "bank", "--set", "radius=30")
        saboteur.run_command("rebuild", left, "rebuild", "bank", "--set", "radius=40")
        compare("other radius")

    saboteur.run_requests("allocation", kills, Allocating(site, trials=2 * kills))
    saboteur.settle()
    site.run("check_files")
    print(f"  {saboteur.kills.total()} kills: {dict(saboteur.kills)}")
    print(f"  jobs interrupted: {dict(saboteur.interrupted)}")
    print(f"  requests: {dict(saboteur.requests)}")
    return saboteur.faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--setup", choices=SETUPS)
    parser.add_argument("--kills", type=int, default=100, help="shared among the kinds of work")
    options, failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as folder:
        files = write_bank(Path(folder), PATIENTS)
        expected = undisturbed(*files)
        for setup in [options.setup] if options.setup else SETUPS:
            print(setup, flush=True)
            with installation(setup) as site:
                faults = sabotage(site, *files, expected, options.kills // len(KINDS))
            print(f"  {len(faults)} faults", *faults, sep="\n  ", flush=True)
            failed |= bool(faults)
    sys.exit(failed)


if __name__ == "__main__":
    main()

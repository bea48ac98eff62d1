"""Kill an installation at random moments of an import and of rebuilds, and compare the result.

The server, its worker and the waiting command die together by SIGKILL. On PostgreSQL, every
fourth kill also restarts Redis, which loses all messages.
"""

import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.operations.synthetic import write_bank
from tests.support.installation import SETUPS, Installation, installation
from tests.support.services import wait_until

KILLS = 20
PATIENTS = 16
LONGEST_CALM_SECONDS = 1.5


def results(site: Installation) -> list[str]:
    return [site.run("export", "bank", table) for table in ("neighbours", "cases")]


class Saboteur:
    def __init__(self, site: Installation) -> None:
        self.site, self.random = site, random.Random(0)
        self.admin = site.client("admin", "admin")
        self.interrupted: Counter[str] = Counter()
        site.start()

    def run(self, *arguments: object, kills: int) -> None:
        """Run a command, as often as it takes, through up to `kills` kills."""
        while True:
            before, command = self._jobs(), self.site.spawn(*arguments)
            # A killed job is idle until its lease ends, and a kill then would prove nothing.
            wait_until(lambda: command.poll() is not None or self._advanced(before))  # noqa: B023
            time.sleep(self.random.uniform(0, LONGEST_CALM_SECONDS))
            active = [title for title, state, _ in self._jobs().values() if state != "done"]
            if not kills or not active:
                if command.wait(600):
                    sys.exit(self.site.log.read_text())
                return
            self.site.kill_all()
            self.interrupted[active[-1]] += 1
            kills -= 1
            if self.site.redis and self.interrupted.total() % 4 == 0:
                self.site.redis.stop()
                self.site.redis.start()
            self.site.start()
            arguments = ("rebuild", "bank") if self._imported() else arguments

    def _jobs(self) -> dict[int, tuple[str, str, int]]:
        jobs = self.admin.jobs()
        return {job["id"]: (job["title"], job["state"], job["done"]) for job in jobs}

    def _advanced(self, before: dict[int, tuple[str, str, int]]) -> bool:
        return any(job[2] > before.get(key, ("", "", 0))[2] for key, job in self._jobs().items())

    def _imported(self) -> bool:
        imports = [job for job in self._jobs().values() if job[0].startswith("Importing")]
        return all(state == "done" for _, state, _ in imports)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        manifest, ratings = write_bank(Path(folder), PATIENTS)
        with installation("sqlite") as site:
            site.run("import_cases", "bank", manifest)
            unrated = results(site)
            site.run("import_ratings", "bank", ratings)
            site.run("rebuild", "bank", "--set", "radius=40")
            rated = results(site)
        for setup in sys.argv[1:] or SETUPS:
            with installation(setup) as site:
                saboteur = Saboteur(site)
                saboteur.run("import_cases", "bank", manifest, kills=KILLS // 2)
                wait_until(saboteur.admin.idle)
                same = [results(site) == unrated]
                site.run("import_ratings", "bank", ratings)
                while left := KILLS - saboteur.interrupted.total():
                    site.run("rebuild", "bank", "--set", "radius=30")
                    saboteur.run("rebuild", "bank", "--set", "radius=40", kills=left)
                    wait_until(saboteur.admin.idle)
                    same.append(results(site) == rated)
                site.run("check_files")
                print(f"{setup}: kills {dict(saboteur.interrupted)}; same results: {same}")


if __name__ == "__main__":
    main()

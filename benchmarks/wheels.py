"""What `./run` would install on each system, by making its choice through `pip download`.

It fetches several GB from the index that pip is set up for. It fails if a system installs that
should not, or the reverse: docs/installing.md must then change too.
"""

import argparse
import json
import re
import runpy
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

RUN = runpy.run_path(str(Path(__file__).parents[1] / "run"))
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
# Even with --platform, pip evaluates environment markers for the machine that it runs on. And it
# would spend most of its time on the links to other systems' files, only to reject them.
PIP_FOR_TARGET = """
import json, re, runpy, sys
from pip._internal.models.link import Link
from pip._vendor.packaging import markers
environment = markers.default_environment() | json.loads(sys.argv.pop(1))
markers.default_environment = environment.copy
may_fit, parse = re.compile(sys.argv.pop(1)).search, Link.from_json
Link.from_json = lambda file, *a, **k: parse(file, *a, **k) if may_fit(file["filename"]) else None
runpy.run_module("pip", run_name="__main__")
"""


@dataclass(frozen=True)
class System:
    tags: list[str]
    sys_platform: str
    machine: str
    pythons: tuple[str, ...] = PYTHONS  # those that should work

    def markers(self, python: str) -> dict[str, str]:
        names = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}
        return {
            "os_name": "nt" if self.sys_platform == "win32" else "posix",
            "sys_platform": self.sys_platform,
            "platform_system": names[self.sys_platform],
            "platform_machine": self.machine,
            "python_version": python,
            "python_full_version": f"{python}.0",
            "implementation_version": f"{python}.0",
        }

    def wheel_pattern(self, python: str) -> str:
        """Match at least every wheel that fits, by its ABI and processor."""
        processors = "|".join([self.machine.lower(), "universal", "intel"])
        family = {"linux": "manylinux", "darwin": "macosx", "win32": "win"}[self.sys_platform]
        return rf"-(cp{python.replace('.', '')}|abi3|none)-(any|.*{family}.*({processors}))"


def linux(machine: str) -> System:
    """Linux with glibc 2.28. pip adds the tags of older systems by itself only for macOS."""
    tags = [f"manylinux_2_{minor}_{machine}" for minor in range(28, 16, -1)]
    return System([*tags, f"manylinux2014_{machine}"], "linux", machine)


def macos(version: int, machine: str, works: bool = True) -> System:
    return System([f"macosx_{version}_0_{machine}"], "darwin", machine, PYTHONS if works else ())


SYSTEMS = {
    "linux-x86": linux("x86_64"),
    "linux-arm": linux("aarch64"),
    "windows-x86": System(["win_amd64"], "win32", "AMD64"),
    "windows-arm": System(["win_arm64"], "win32", "ARM64", PYTHONS[2:]),
    **{f"macos{each}-x86": macos(each, "x86_64", each >= 12) for each in (15, 14, 13, 12, 11)},
    **{f"macos{each}-arm": macos(each, "arm64", each >= 14) for each in (15, 14, 13)},
}


@dataclass
class Download:
    """Stands in for `pip_install` in `run`, and keeps the versions that pip chose last."""

    system: System
    python: str
    folder: str  # shared by all targets, so that each wheel is fetched once
    versions: dict[str, str] = field(default_factory=dict)

    def __call__(self, arguments: list[str]) -> str:
        if "--dry-run" in arguments:  # `run` asks whether the index answers
            arguments = ["--no-deps", arguments[-1]]
        pip = [sys.executable, "-c", PIP_FOR_TARGET, json.dumps(self.system.markers(self.python))]
        pip.append(self.system.wheel_pattern(self.python))
        command = [*pip, "download", "--only-binary=:all:", "--dest", self.folder]
        command += [f"--platform={tag}" for tag in self.system.tags]
        command += [f"--python-version={self.python}", *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        if done.returncode:
            return done.stderr or "pip failed."
        wheels = re.findall(r"([\w.]+)-(\d[^-\s]*)-\S+\.whl$", done.stdout, re.MULTILINE)
        self.versions = {RUN["package_name"](name): version for name, version in wheels}
        on_windows = self.system.sys_platform == "win32"
        if "--no-deps" not in arguments and on_windows != ("tzdata" in self.versions):
            sys.exit("This pip ignored the markers: Django needs tzdata on Windows only.")
        return ""


def check(system: System, python: str, folder: str) -> tuple[bool, str]:
    """Return whether EndoQuiz installs, and how that differs from the tested versions."""
    pins, pip = RUN["read_pins"](RUN["PINS"]), Download(system, python, folder)
    try:
        ranges = RUN["install_closest"](pins, pip)
    except RUN["NoWheels"] as error:
        return False, f"no wheel of {RUN['without_wheel'](str(error)) or 'some package'}"
    loosened = sorted(map(RUN["package_name"], ranges))
    others = [f"{name} {pip.versions[name]}" for name in loosened if name in pip.versions]
    return True, ", ".join(others) or "the tested versions"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--system", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--python", nargs="+", default=PYTHONS)
    options = parser.parse_args()
    surprises = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, python in product(options.system, options.python):
            works, result = check(SYSTEMS[name], python, folder)
            surprise = works != (python in SYSTEMS[name].pythons)
            surprises += surprise
            print(f"{name}, Python {python}: {result}{' (unexpected)' * surprise}", flush=True)
    sys.exit(1 if surprises else 0)


if __name__ == "__main__":
    main()

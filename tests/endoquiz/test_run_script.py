"""`./run`: which versions it installs, and what it does with a .venv in a bad state."""

import importlib.util
import shutil
import subprocess
import sys
import threading
import venv
from importlib.machinery import SourceFileLoader
from importlib.metadata import distributions

import pytest
from packaging.requirements import Requirement

from tests.support.installation import ROOT

OPENCV = "opencv-python-headless"


@pytest.fixture
def script(tmp_path):
    """The script as a module, in a checkout of its own."""
    for name in ("run", "pyproject.toml", "requirements.txt", "requirements-dev.txt"):
        shutil.copy(ROOT / name, tmp_path)
    loader = SourceFileLoader("run", str(tmp_path / "run"))
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader("run", loader))
    loader.exec_module(module)
    return module


@pytest.fixture
def pins(script):
    return script.read_pins(script.PINS)


class Pip:
    """Fails as pip does, on the first argument that starts with one of `lacking`."""

    def __init__(self, *lacking):
        self.lacking, self.installed = lacking, None

    def __call__(self, arguments):
        for each in arguments:
            if each.startswith(self.lacking):
                return f"ERROR: No matching distribution found for {each}"
        if "--dry-run" not in arguments:
            self.installed = arguments
        return ""


def test_every_dependency_is_pinned_within_its_range(script, pins):
    ranges = script.read_ranges()
    by_name = {script.package_name(pin): pin for pin in pins}
    assert len(by_name) == len(pins)
    for name, allowed_versions in ranges.items():
        pinned, allowed = Requirement(by_name[name]), Requirement(allowed_versions)
        [exact] = pinned.specifier
        assert exact.operator == "=="
        assert exact.version in allowed.specifier
        assert (pinned.extras, pinned.marker) == (allowed.extras, allowed.marker)


def test_what_the_pins_need_is_pinned_too(script, pins):
    needed = set()
    for pin in map(Requirement, pins):
        # On some systems a pin gives way, or is not installed.
        for installed in distributions(name=pin.name):
            if installed.version in pin.specifier:
                needs = map(Requirement, installed.requires or [])
                needed |= {n.name for n in needs if not n.marker or n.marker.evaluate()}
    unpinned = set(map(script.package_name, needed)) - set(map(script.package_name, pins))
    assert needed
    assert unpinned <= {"certifi", "tzdata", "pydantic-core"}


def test_the_pins_come_first(script, pins):
    pip = Pip()
    assert script.install_closest(pins, pip) == []
    assert pip.installed == pins


def test_only_pins_without_a_wheel_give_way_to_their_ranges(script, pins):
    pip, ranges = Pip("numpy==", "psycopg[binary]=="), script.read_ranges()
    assert script.install_closest(pins, pip) == [ranges["numpy"], ranges["psycopg"]]
    assert len(pip.installed) == len(pins)
    assert set(pip.installed) - set(pins) == {ranges["numpy"], ranges["psycopg"]}


def test_a_conflict_frees_every_pin(script, pins):
    def pip(arguments):
        return "ERROR: ResolutionImpossible" if set(arguments) & set(pins) else ""

    freed = script.install_closest(pins, pip)
    assert len(freed) == len(pins)
    assert {*script.read_ranges().values(), "wrapt"} <= set(freed)


def test_an_index_that_is_away_is_not_taken_for_a_lack_of_wheels(script, pins):
    with pytest.raises(SystemExit, match="index cannot be reached"):
        script.install_closest(pins, Pip("argon2", "Django"))


def test_any_other_failure_is_shown_and_frees_no_pin(script, pins):
    with pytest.raises(SystemExit, match="No space left"):
        script.install_closest(pins, lambda arguments: "No space left" * (arguments == pins))


@pytest.fixture
def installs(script, monkeypatch):
    """Make real environments, whose pip only notes its arguments. Returns a reader of those."""
    create, log = venv.create, script.ROOT / "pip.log"

    def create_with_stand_in(folder, **options):
        create(folder, symlinks=options["symlinks"])
        packages = next(folder.rglob("site-packages"))
        (packages / "pip.py").write_text(
            "import sys\n"
            "if __name__ == '__main__':\n"
            f"    with open({str(log)!r}, 'a') as log: print(*sys.argv[1:], file=log)\n"
        )

    monkeypatch.setattr(venv, "create", create_with_stand_in)
    script.install([script.PINS])
    (script.VENV / "extra").touch()
    return lambda: log.read_text().splitlines()


def test_it_installs_once_and_only_wheels(script, installs):
    script.install([script.PINS])
    [line] = installs()
    assert "--only-binary=:all:" in line.split()


def test_new_pins_are_installed_beside_what_is_there(script, installs):
    (script.ROOT / script.PINS).write_text("Django==5.2.0\n")
    script.install([script.PINS])
    assert installs()[1].endswith("Django==5.2.0")
    assert (script.VENV / "extra").exists()


def interrupt(script, monkeypatch):
    def stop(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(subprocess, "run", stop)
        script.pip_install(["numpy"])


def remove_python(script, monkeypatch):
    script.PYTHON.unlink()


def upgrade_python(script, monkeypatch):
    packages = next(script.VENV.rglob("site-packages"))
    packages.rename(packages.with_name("of-another-version"))


def begin_with_another_python(script, monkeypatch):
    (script.VENV / script.PINS).unlink()
    monkeypatch.setattr(script, "describe_python", str)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (interrupt, "was interrupted"),
        (remove_python, "removed or upgraded"),
        (upgrade_python, "removed or upgraded"),
        (begin_with_another_python, "another Python"),
    ],
)
def test_a_spoilt_venv_is_made_anew(script, installs, monkeypatch, capsys, spoil, reason):
    spoil(script, monkeypatch)
    script.install([script.PINS])
    assert reason in capsys.readouterr().err
    assert len(installs()) == 2
    assert script.is_installed(script.PINS)
    assert not (script.VENV / "extra").exists()


def test_a_linked_venv_is_never_emptied(script, installs):
    shared = script.VENV.rename(script.ROOT / "shared")
    script.VENV.symlink_to(shared)
    script.UNFINISHED.touch()
    with pytest.raises(SystemExit, match="Remove the link"):
        script.install([script.PINS])
    assert (shared / "extra").exists()


def test_a_second_command_waits_for_a_running_installation(script, installs, monkeypatch):
    said = threading.Event()
    monkeypatch.setattr(script, "say", lambda message: said.set())
    second = threading.Thread(target=script.install, args=[[script.PINS]])
    with script.install_lock():
        script.UNFINISHED.touch()
        second.start()
        assert said.wait(60)
        script.UNFINISHED.unlink()
    second.join()
    assert len(installs()) == 1
    assert (script.VENV / "extra").exists()


def test_a_system_without_wheels_is_told_which_package(script, installs, monkeypatch):
    (script.VENV / script.PINS).unlink()
    monkeypatch.setattr(script, "pip_install", Pip(OPENCV))
    monkeypatch.setattr(sys, "argv", ["run", "help"])
    with pytest.raises(SystemExit, match=f"No usable version of {OPENCV} has a wheel for Python"):
        script.main()
    assert not script.is_installed(script.PINS)

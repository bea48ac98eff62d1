"""What a command loads, and `--version`. Each runs in a fresh process, as it does for a user."""

import os
import subprocess
import sys
import tomllib

import pytest

import endoquiz
from tests.support.installation import ROOT

HEAVY = {"av", "cv2", "imagecodecs", "matplotlib", "numpy", "pandas", "PIL", "pydicom", "scipy"}
LIST_MODULES = """
import atexit, sys
from endoquiz.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


@pytest.fixture
def run(tmp_path):
    """Return what a command printed, and the packages that it loaded."""

    def run(line):
        done = subprocess.run(
            [sys.executable, "-c", LIST_MODULES, *line.split()],
            cwd=ROOT,
            env=os.environ | {"ENDOQUIZ_DATA": str(tmp_path / "data"), "DATABASE_URL": ""},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout, {name.partition(".")[0] for name in done.stderr.split()}

    return run


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("help", "import_cases"),
        ("start --help", "--port"),
        ("add_user --help", "--role"),
    ],
)
def test_help_loads_no_numerical_or_video_library(run, line, printed):
    output, loaded = run(line)
    assert printed in output
    assert "django" in loaded
    assert loaded & HEAVY == set()


def test_a_backup_loads_none_either(run, tmp_path):
    run("migrate --skip-checks")
    output, loaded = run(f"backup {tmp_path / 'backup.zip'}")
    assert "Backed up" in output
    assert loaded & HEAVY == set()


def test_the_list_of_commands_does_without_celery(run):
    assert "celery" not in run("help")[1]


@pytest.mark.parametrize("line", ["--version", "version", "start --port 1 --version"])
def test_the_version_is_our_own_and_needs_no_data_folder(run, line, tmp_path):
    output, loaded = run(line)
    assert output == f"{endoquiz.__version__}\n"
    assert loaded & {"django", *HEAVY} == set()
    assert not (tmp_path / "data").exists()


def test_a_wheel_takes_its_version_from_the_same_file():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert "version" not in settings["project"]
    assert (ROOT / settings["tool"]["hatch"]["version"]["path"]).samefile(endoquiz.__file__)

"""Third-party data that lives outside the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("ENDOQUIZ_TEST_DATA") or Path(__file__).parents[3] / "shared" / "data")


def real_data(name):
    path = ROOT / name
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"{name} is not in {ROOT}; set ENDOQUIZ_TEST_DATA"
        )
    return path

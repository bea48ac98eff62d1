"""The data folder, which holds all state, and the secret key in it."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from common.errors import Refusal


def open_data_folder() -> Path:
    folder = Path(os.environ.get("ENDOQUIZ_DATA") or user_data_path("endoquiz", appauthor=False))
    folder = folder.expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("media", "tmp"):
            (folder / name).mkdir(exist_ok=True)
    except OSError as error:
        raise Refusal(
            f"The data folder {folder} cannot be used: {error.strerror}. Set ENDOQUIZ_DATA."
        ) from error
    return folder


def secret_key(folder: Path) -> str:
    """Return the installation's secret, made on first use."""
    path = folder / "secret"
    with FileLock(folder / "secret.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()

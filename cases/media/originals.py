"""The stored original of a file, without what identifies its patient."""

import shutil
from pathlib import Path

from cases.media import mkt
from common.files import atomic_write


def keep_original(source: Path, target: Path) -> None:
    """Copy a file into the store, unchanged but for the patient id of a .mkt file."""
    with source.open("rb") as file:
        is_mkt = file.read(len(mkt.MAGIC)) == mkt.MAGIC
    with atomic_write(target) as draft:
        shutil.copyfile(source, draft)
        if is_mkt:
            mkt.blank_patient(draft)

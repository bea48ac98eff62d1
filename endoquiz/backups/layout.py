"""The backup format. It is a zip of:

backup.json                the Contents
secret                     the key behind sign-in links and the pseudonyms in exports
tables/<table>.jsonl       a JSON list of column names, then one for each row
media/...                  the media folder
"""

import json
import zipfile
from dataclasses import asdict, dataclass

from common.errors import Refusal

FORMAT = 1
CONTENTS = "backup.json"
SECRET = "secret"
MEDIA = "media/"


@dataclass(frozen=True)
class Contents:
    created_at: str
    # As [app, name]. A later release recreates that schema, loads the rows, and migrates on.
    migrations: list[list[str]]
    rows: dict[str, int]  # by table
    files: int
    format: int = FORMAT

    def write(self, archive: zipfile.ZipFile) -> None:
        archive.writestr(CONTENTS, json.dumps(asdict(self), indent=1))

    @classmethod
    def read(cls, archive: zipfile.ZipFile) -> "Contents":
        if CONTENTS not in archive.namelist():
            raise Refusal("This zip is not an EndoQuiz backup.")
        stated = json.loads(archive.read(CONTENTS))
        if stated["format"] > FORMAT:
            raise too_new(f"format {stated['format']}")
        return cls(**stated)


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def too_new(unknown: str) -> Refusal:
    return Refusal(f"The backup was made by a newer EndoQuiz ({unknown}). Upgrade this one first.")

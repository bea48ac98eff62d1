"""Generated names that stand in for record numbers and for the names of files and folders.

They are keyed hashes: the same identity gets the same name in a later upload, though it is stored
nowhere, and gets an unrelated one in another collection.
"""

import hmac
from base64 import b32encode

from cases.models import Collection
from common.text import fold

LENGTH = 8  # 40 bits: among 10,000 patients, two share a name in one collection in 20,000


def generated_pseudonym(collection: Collection, identity: str) -> str:
    return f"P-{_code(collection, 'patient', identity)}"


def generated_case_name(collection: Collection, identity: str) -> str:
    return f"Case {_code(collection, 'case', identity)}"


def _code(collection: Collection, kind: str, identity: str) -> str:
    message = f"{kind}:{fold(identity)}".encode(errors="replace")
    return b32encode(hmac.digest(collection.pseudonym_key.bytes, message, "sha256")).decode()[
        :LENGTH
    ]

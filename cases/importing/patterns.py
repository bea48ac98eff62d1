"""Reading cases from the paths of their files, where there is no manifest."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import PurePosixPath
from posixpath import commonpath, dirname

from cases.importing.archives import is_junk
from cases.importing.manifests import ManifestRow
from common.errors import Refusal
from common.text import fold, plain_name, quoted, tidy

FIELDS = ("diagnosis", "subtype", "patient", "case")
# Not the numbers that end a DICOM file's name, nor those of "lesion 1.2".
_EXTENSION = re.compile(r"\.(?=\d*[a-z])[a-z\d]{2,5}$", re.IGNORECASE)
_TOKEN = re.compile(r"(\{[^{}]*\}|\*)")

# What a case's name must be told apart by: its diagnosis and patient.
Owner = tuple[str, str]


def is_clutter(path: str) -> bool:
    """Return whether a system or a device put the file there, and not its owner."""
    parts = PurePosixPath(path).parts
    hidden = any(part.startswith(".") for part in parts)
    return hidden or is_junk(parts) or parts[-1].upper() == "DICOMDIR"


def without_extension(path: str) -> str:
    return _EXTENSION.sub("", path)


def natural_order(path: str) -> list[str | int]:
    """A sort key that puts clip2 before clip10."""
    pieces = re.split(r"(\d{1,99})", without_extension(path).casefold())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Turn a pattern such as {diagnosis}/{patient}/{case}/* into an expression for paths."""
    pieces, seen = [], set[str]()
    for at, piece in enumerate(_TOKEN.split(tidy(pattern).replace("\\", "/").strip("/"))):
        name = piece.strip("{ }").lower()
        if at % 2 == 0:
            pieces.append(re.escape(piece))
        elif piece == "*":
            pieces.append("[^/]*")
        elif name not in FIELDS:
            known = ", ".join(f"{{{field}}}" for field in FIELDS)
            raise Refusal(f"The pattern has {quoted(piece)}. Its fields can be {known}.")
        else:
            pieces.append(f"(?P={name})" if name in seen else f"(?P<{name}>[^/]+?)")
            seen.add(name)
    if "diagnosis" not in seen:
        raise Refusal("The pattern needs {diagnosis}, as in {diagnosis}/{patient}/{case}.")
    return re.compile("".join(pieces), re.IGNORECASE)


def rows_from_pattern(paths: Iterable[str], pattern: str) -> list[ManifestRow]:
    """Return a row for each path that fits. Equal names are told apart by `with_distinct_names`.

    Without {case}, each file is a case. Without {patient}, the patient is left empty.
    """
    expression, spellings = compile_pattern(pattern), dict[tuple[str, str], str]()
    rows: list[ManifestRow] = []
    for path in sorted(paths, key=lambda path: (natural_order(path), path)):
        if match := expression.fullmatch(tidy(without_extension(path))):
            found = {name: plain_name(text) for name, text in match.groupdict().items()}
            cells = {
                name: spellings.setdefault((name, fold(text)), text) for name, text in found.items()
            }
            if all(cells.values()):
                whole_path = plain_name(match[0].replace("/", "-"))
                cells = {"patient": "", "case": whole_path} | cells
                rows.append(ManifestRow(row=len(rows) + 1, file=path, from_path=True, **cells))  # type: ignore[arg-type]
    return rows


def matching_rows(paths: Collection[str], pattern: str) -> list[ManifestRow]:
    """Like `rows_from_pattern`, inside any folders that only wrap the others if more fit there."""
    if not paths:
        raise Refusal("There is no clip or picture in it.")
    common = PurePosixPath(commonpath([dirname(path) for path in paths])).parts
    wrappers = accumulate((f"{folder}/" for folder in common), initial="")
    readings = {
        wrapper: rows_from_pattern((path.removeprefix(wrapper) for path in paths), pattern)
        for wrapper in wrappers
    }
    wrapper, rows = max(readings.items(), key=lambda reading: len(reading[1]))
    if not rows:
        raise Refusal(
            f"No file fits the pattern {quoted(pattern)}. It must spell out a whole path "
            f"without its extension, and one path is {quoted(min(paths))}."
        )
    return [replace(row, file=wrapper + row.file) for row in rows]


def with_distinct_names(
    rows: Sequence[ManifestRow], stored: Mapping[str, Owner]
) -> list[ManifestRow]:
    """Prefix equal names of different patients or diagnoses with those, and only them.

    `stored` holds the collection's cases by name, so that a second import finds the same names.
    """
    taken = {
        fold(name): (diagnosis, fold(patient)) for name, (diagnosis, patient) in stored.items()
    }
    spelt = {(row.case, row.patient, row.diagnosis, row.subtype) for row in rows}
    choices = {case: _candidates(*case) for case in sorted(spelt)}
    wanted = Counter(fold(name) for names in choices.values() for name in set(names))
    chosen, given = {}, set[str]()
    for case, names in choices.items():
        _, patient, diagnosis, _ = case
        free = [name for name in names if fold(name) not in given]
        own = (
            name
            for name in reversed(free)
            if taken.get(fold(name)) == (diagnosis, fold(patient or name))
        )
        unused = (name for name in free if fold(name) not in taken and wanted[fold(name)] == 1)
        chosen[case] = next(own, None) or next(unused, names[-1])
        given.add(fold(chosen[case]))
    return [
        replace(row, case=chosen[row.case, row.patient, row.diagnosis, row.subtype]) for row in rows
    ]


def _candidates(case: str, patient: str, diagnosis: str, subtype: str) -> list[str]:
    prefixes = [(), (patient,), (diagnosis, patient), (diagnosis, subtype, patient)]
    return ["-".join(filter(None, (*prefix, case))) for prefix in prefixes]

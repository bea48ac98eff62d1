"""Compare a step's result with the released one. Later releases may add keys and last columns."""

import csv
import io
import math

# Stored figures must come back as they were. Those computed anew differ between processors.
TOLERANCES = {"values": 1e-9, "close": 2e-3}
# These keys must stay, but their sentences may be reworded.
PROSE = {"detail", "notice", "notices", "problems", "sentence", "warnings"}
# These columns and keys must stay, but a better method gives them other values when they are
# computed anew. The paper's figures are not among them.
_LEVELS = {"predicted", "difficulty", "logit", "logit_sd"}
_PREDICTOR = {"predictor", "predictor_r", "terms", "calibration", "trust"}
IMPROVED = {
    "endoquiz export Stills cases": _LEVELS,
    "endoquiz export Features cases": _LEVELS,
    "endoquiz evaluate Stills --json": _PREDICTOR,
    "endoquiz evaluate Features --json": _PREDICTOR,
}


def differences(step, found):
    """Yield a line for each way in which `found` falls short of the step's released result.

    The step's "match" is "values", "close", "keys" (and a table's header) or "status". The
    values of the keys that it lists under "varies" are not compared.
    """
    if "error" in found:
        yield found["error"]
        return
    released, match = step["result"], step["match"]
    if match == "keys":
        released, found = _outline(released), _outline(found)
    tolerance, free = TOLERANCES.get(match, 0), PROSE.union(step.get("varies", []))
    improved = IMPROVED.get(step["do"], ()) if match == "close" else ()
    released, found = _outlined_under(improved, released), _outlined_under(improved, found)
    yield from _compare(_with_rows(released, improved), _with_rows(found), "", tolerance, free)


def trimmed(result, match):
    """Return as much of a result as its kind of match compares."""
    if match == "status":
        return {key: value for key, value in result.items() if key not in ("json", "csv")}
    if match == "keys" and "csv" in result:
        return result | {"csv": result["csv"].splitlines()[0]}
    return result


def _outline(result):
    outline = trimmed(result, "keys")
    return outline | {"json": dict.fromkeys(_keys(result["json"]))} if "json" in result else outline


def _outlined_under(names, value):
    """Keep only the keys of what lies under these names. A term's setting has keys of its own."""
    if isinstance(value, list):
        return [_outlined_under(names, child) for child in value]
    if not isinstance(value, dict):
        return value
    return {
        key: dict.fromkeys(path for path in _keys(child) if not path.startswith("setting."))
        if key in names
        else _outlined_under(names, child)
        for key, child in value.items()
    }


def _keys(value, path=""):
    if isinstance(value, dict):
        for key, child in value.items():
            yield f"{path}{key}"
            yield from _keys(child, f"{path}{key}.")
    elif isinstance(value, list):
        for child in value:
            yield from _keys(child, path)


def _with_rows(result, ignored=()):
    """Turn each row of a table into cells by position, so that added columns pass as added keys."""
    if "csv" not in result:
        return result
    table = [dict(enumerate(map(_cell, row))) for row in csv.reader(io.StringIO(result["csv"]))]
    table[1:] = [
        {at: cell for at, cell in row.items() if table[0].get(at) not in ignored}
        for row in table[1:]
    ]
    return result | {"csv": table}


def _cell(text):
    try:
        return number if math.isfinite(number := float(text)) else text
    except ValueError:
        return text


def _compare(released, found, path, tolerance, free):
    if isinstance(released, dict) and isinstance(found, dict):
        for key, value in released.items():
            if key not in found:
                yield f"{path}.{key} is missing"
            elif key not in free:
                yield from _compare(value, found[key], f"{path}.{key}", tolerance, free)
    elif isinstance(released, list) and isinstance(found, list):
        if len(released) != len(found):
            added = [each for each in found if each not in released]
            yield f"{path} has {len(found)} entries, not {len(released)}. New: {added!s:.600}"
            return
        for number, pair in enumerate(zip(released, found, strict=True)):
            yield from _compare(*pair, f"{path}[{number}]", tolerance, free)
    elif not _same(released, found, tolerance):
        yield f"{path} is {found!r:.200}, not {released!r:.200}"


def _same(released, found, tolerance):
    if {type(released), type(found)} <= {int, float}:
        return math.isclose(released, found, rel_tol=tolerance, abs_tol=tolerance)
    return type(released) is type(found) and released == found

"""What the words in the names of folders and files usually mean."""

import re
from collections.abc import Container
from functools import lru_cache

from common.text import words

_DIAGNOSIS = re.compile(
    r"(non)?(benign|mali?gn|neoplas|d[iy]splas|hyperplas|metaplas|adeno|[ck]ar[cz]inom|cancer|"
    r"tumou?r|inflam|serrat|atypi|ulcerativ|barrett|crohn|lymphom|melanom|gliom|meningiom)\w*"
    r"|\w{3,}itis|(ab)?normal|healthy|positive|negative|ssl|ssa|tva|lgd|hgd|ndbe|eac|scc|ibd|ipmn"
)
_QUALIFIER = re.compile(
    r"non?|not|low|high|grade|mild|moderate|severe|tubular|villous|tubulovillous|sessile|early|"
    r"invasive|squamous|cell|intestinal|gastric|chronic|active|mucosa|tissue|polyps?|lesions?"
)
_PATIENT_WORD = r"p|pt|pat|patient|paciente|paziente|subj|subject|mrn|id|pid"
_CASE_WORD = r"l|les|lesion|polyp|case|site|spot|roi|fall|cas|caso"
_PATIENT = re.compile(rf"({_PATIENT_WORD}) ?(no |id )?[a-z]{{0,2}}\d+\b|patient [a-z]+$")
_CASE = re.compile(rf"\b({_CASE_WORD}) ?(no )?\d+[a-z]?\b|\b(lesion|polyp|case|site) [a-z]$")
_LABEL = re.compile(f"{_PATIENT_WORD}|{_CASE_WORD}")
_RECORD_NUMBER = re.compile(r"[a-z]{0,3}\d{5,}\b")
_DATE = re.compile(r"(19|20)\d\d( ?[01]\d( ?[0-3]\d)?)?( \d{4,6})?|[0-3]?\d [0-3]?\d (19|20)\d\d")
_PERSON = re.compile(r"[^\W\d_]+ ?[,^] ?[^\W\d_].*")

_SHOWN = {
    "feedback": r"histo(?:log|patholog)?(?:y|ie|ia)?|patho(?:logy|logie)?|(?-i:HE)|h ?& ?e|slides?",
    "context": r"wl[ei]?|white[ _-]?light|wei(?:ss|ß)licht|nbi|bli|lci|endoscopy|overview|macro",
    "question": r"[pne]?cle|cellvizio|confocal|endomicroscopy",
}
_SHOWN_WORD = re.compile(
    "|".join(rf"(?<![^\W\d_])(?P<{shown}>{word})(?![^\W\d_])" for shown, word in _SHOWN.items()),
    re.IGNORECASE,
)
_CONTAINER = re.compile(r"|(video|clip|movie|image|picture|photo|still|file|export|dicom)s?")
SEPARATORS = " _-."


@lru_cache(maxsize=50_000)
def plain(text: str) -> str:
    """Return `words(text)`, cached: a drop's paths are read again after every correction."""
    return words(text)


def split_shown(name: str) -> tuple[str, str]:
    """Return when a file of this name is shown, or "", and the name less the word that says so."""
    found = {match.lastgroup for match in _SHOWN_WORD.finditer(name)}
    shown = next((shown for shown in _SHOWN if shown in found), "")
    rest = _SHOWN_WORD.sub("", name) if shown else name
    return shown, re.sub(r"([ _-])\1+", r"\1", rest).strip(SEPARATORS)


@lru_cache(maxsize=50_000)
def is_container(name: str) -> bool:
    """Return whether a folder's name says only what kind of file it holds."""
    return bool(plain(name) and _CONTAINER.fullmatch(plain(split_shown(name)[1])))


@lru_cache(maxsize=50_000)
def name_parts(name: str) -> tuple[str, ...]:
    """Split a name at its separators, but keep "lesion 2" and "tubular adenoma" whole."""
    parts: list[str] = []
    separators = r"[\s_]+" if re.search(r"[\s_]", name) else "-"
    for part in filter(plain, re.split(separators, name)):
        last = plain(parts[-1]) if parts else ""
        numbered = _LABEL.fullmatch(last) and part.isdecimal()
        if numbered or (_is_medical(last) and _is_medical(plain(part))):
            parts[-1] += f" {part}"
        else:
            parts.append(part)
    return tuple(parts)


def _is_medical(text: str) -> bool:
    return bool(text) and all(
        _DIAGNOSIS.fullmatch(word) or _QUALIFIER.fullmatch(word) for word in text.split()
    )


def diagnosis_in(name: str, known: Container[str]) -> str:
    """Return the part of a name that is a diagnosis, or "". `known` holds `plain` names."""
    for part in (name, *name_parts(name)):
        if plain(part) in known and not plain(part).isdecimal():
            return part
    for part in name_parts(name):
        if any(word.isalpha() and _DIAGNOSIS.fullmatch(word) for word in plain(part).split()):
            return part
    return ""


def names_patient(name: str) -> bool:
    text = plain(name)
    numbered = _PATIENT.match(text) or _RECORD_NUMBER.match(text)
    return bool(numbered or _PERSON.fullmatch(name)) and not is_date(name)


@lru_cache(maxsize=50_000)
def record_number(name: str) -> str:
    """Return the one long number in a name such as "Doe, Jane 4711001" that is no date, or ""."""
    numbers = {n for n in re.findall(r"\b(?:mrn)?(\d{5,})\b", plain(name)) if not is_date(n)}
    return numbers.pop() if len(numbers) == 1 else ""


def names_case(name: str) -> bool:
    return bool(_CASE.search(plain(name)))


def is_date(name: str) -> bool:
    return bool(_DATE.fullmatch(plain(name)))

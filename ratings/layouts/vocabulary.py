"""The words that people and survey tools put in headings."""

import re
from functools import lru_cache

from common.text import words

_PERSON = (
    "reader|rater|observer|obs|physician|doctor|dr|pathologist|endoscopist|radiologist|clinician"
    "|annotator|reviewer|assessor|evaluator|grader|judge|participant|learner|lecteur|observateur"
)
_EXPERT = "experts?|experienced|seniors?"
_NON_EXPERT = (
    "(non|not|not an|no) ?(experts?|experienced)|inexperienced|beginners?|novices?|trainees?"
    "|juniors?|residents?|fellows?|students?|debutants?"
)
_ID = "( ?(id|no|nr|number|name|code|initials))?"

CASE = re.compile(
    f"(cases?|lesion|polyp|clip|video|image|stimulus|target|item|sample|cas|caso|fall){_ID}"
)
WEAK_CASE = re.compile("id|name|no|nr|number|file ?(name)?")
CASE_NOUN = re.compile("case|lesion|polyp|clip|video|image|item|sample|cas|caso|fall")
PATIENT = re.compile(f"(patient|subject){_ID}")
READER = re.compile(f"({_PERSON}|user|worker){_ID}")
PART_OF_NAME = re.compile("(recipient )?(first|last) name")
RECORD = re.compile("(respondent|response|record) ?id")
NAMES = (
    READER,
    re.compile("((what is|enter|please enter) )?(your )?(full )?(name|initials)"),
    PART_OF_NAME,
    re.compile("(your |recipient )?e ?mail( address)?"),
)
# Best first: a name tells the instructor more than the number that a survey tool gives out.
READERS = (*NAMES, RECORD, re.compile("respondent|id"))
# The reader in psychology, and the patient in medicine.
SUBJECT = re.compile(f"(subject|subj){_ID}")
SURVEY = re.compile("completion time|recorded date")
ONE_READER = re.compile(rf"\b({_PERSON}|{_EXPERT}|{_NON_EXPERT})(\b|\d)|^r ?\d+$")
_NOBODY = re.compile("anonymous|anonym[eo]?|unknown|n/a|-*")
EXPERTISE = re.compile(
    rf"\b(expertise|experience|seniority)\b|^(({_PERSON}|your|training) )?level$"
)
TRUTH = re.compile(
    r"\b(truth|groundtruth|gt|gold|reference|ref|true|actual|answer key"
    r"|(correct|final) (answer|diagnosis|label|class))\b"
)
HISTOLOGY = re.compile(r"\b(histo(?!ry)\w*|pathology)\b")
# These may head the reference diagnosis, or a reader's answers.
BIOPSY = re.compile(
    r"\b(biops\w+|patholog(ie|ia|ical)|(ana)?path|specimen|referen(z|cia)\w*|goldstandard"
    r"|expected|solution|verified)\b"
)
FINDING = re.compile(r"\b(results?|outcome|findings?|diagnos\w+|dx|standard|final|key|befund)\b")
TRUTH_OR_NAME = re.compile("(dr )?(gt|gold)")
PREDICTED = re.compile(r"\b(predict\w*|optical|estimated|your)\b")
DIAGNOSIS = re.compile("diagnosis|diagnostic|diagnose|dx|label|class")
ANSWER = re.compile(
    f"(({_PERSON}|your|optical) )?(rating|answer|response|choice|decision|call|vote|score|value"
    f"|prediction|assessment|classification|result|reading)|({_PERSON}|your|optical) "
    f"({DIAGNOSIS.pattern})"
)
SCORE = re.compile(r"\b(score|rating|probability|likelihood|confidence)\b")
MEASUREMENT = re.compile(r"\b(age|size|diameter|length|weight|years|latency|reaction)\b")
COVARIATE = re.compile(r"^(site|cent(re|er)|hospital|sex|gender)$")
TRIAL_DATA = re.compile(r"\b(rt|ms|sec|trial|block|order|timestamp)\b")
TIMESTAMP = re.compile(r"\btimestamp\b")
SUBTYPE = re.compile(r"\bsub ?(type|class)\b")
CONDITION = re.compile(r"\b(modality|session|round|phase|arm|mode|light|visit|test)")
SUMMARY = re.compile(r"\b(majority|consensus|mode|mean|average|agreement|accuracy|sum|total)\b")
ASIDE = re.compile(
    r"\b(confiden\w+|certain\w*|sure|comments?|notes?|remarks?|feedback|points|quality|time"
    r"|specify|timing|seconds|duration|date|click|difficult\w*)\b"
)
MARK = re.compile(r"\b(score|correct)$")

_COUNT_FILLER = rf"\b(n|no|nb|num|number|of|count|who|were|{_EXPERT}|{_NON_EXPERT})\b"
_COUNTED = f"(({_PERSON}|vote|rating|answer|response|read|reading)s?)"
COUNT_WORD = re.compile(r"\b(wrong|errors?|incorrect|correct|percent|rate)\b")
HEAD_COUNT = re.compile(rf"\b(({_PERSON}|vote|expert)s|number (of|who)|count)\b")
PANEL_SIZE = re.compile(r"(?i)\W*(?:\b(?:out[ _]+)?of[ _]+|/ ?|\bn ?= ?)([1-9]\d{0,5})\W*$")
TOTAL = re.compile(f"(total|all)? ?{_COUNTED}? ?(total)?")
WRONG = re.compile(f"({_COUNTED} |total )?(wrong|errors?|incorrect|missed)( {_COUNTED})?")
CORRECT = re.compile(f"({_COUNTED} |total |is )?(correct|right)( {_COUNTED})?")
VOTES = re.compile(r"(?i)^((n|votes?|count)( for)?[\W_]+)|[\W_]+(n|votes?|count)\)?$")

_TRUTH_ROW = re.compile(
    f"({TRUTH.pattern}|{HISTOLOGY.pattern}|biopsy| |standard|diagnosis|result|ground)+"
)
_GROUP = re.compile(rf"\b({_NON_EXPERT}|{_EXPERT})(?<=s)\b")  # "Expert" is one reader
_NEGATION = re.compile(r"\b(not|non|never|less|least|little|slightly|barely|hardly|peu|pas)\b")
_HEDGE = re.compile(
    r"\b(somewhat|moderately|fairly|quite|partly|partially|semi|almost|nearly|neither|mid|medium"
    r"|intermediate|former|ex|future|longer)\b"
)
HEADINGS = (CASE, WEAK_CASE, *READERS, DIAGNOSIS, ANSWER)

heading_words = lru_cache(maxsize=4096)(words)


def is_truth(reader: str) -> bool:
    """Return whether a "reader" is the reference diagnosis, as iMRMC and answer keys have it."""
    return reader == "-1" or bool(_TRUTH_ROW.fullmatch(heading_words(reader)))


def is_nobody(reader: str) -> bool:
    return bool(_NOBODY.fullmatch(reader.lower()))


def is_summary(reader: str) -> bool:
    return bool(SUMMARY.fullmatch(heading_words(reader).removesuffix(" vote")))


def is_everyone(group: str) -> bool:
    return bool(re.fullmatch(f"(all|total|overall)( {_COUNTED})?", heading_words(group)))


def counted(heading: str) -> str:
    """Return a count's heading without its filler: "wrong" for "No. of experts wrong"."""
    return " ".join(re.sub(_COUNT_FILLER, " ", heading_words(heading)).split())


def without_group(heading: str) -> str:
    """Return a heading less a group of readers: "benign" for "Benign (novices)"."""
    return _GROUP.sub("", heading_words(heading)).strip()


def is_group(text: str) -> bool:
    return bool(re.fullmatch(f"{_EXPERT}|{_NON_EXPERT}", heading_words(text)))


def expertise_of(text: str) -> str:
    """Return the expertise stated outright. "Consultant" and "Fairly experienced" state none."""
    text = heading_words(text)
    for expertise, pattern in (("non_expert", _NON_EXPERT), ("expert", _EXPERT)):
        if found := re.search(rf"\b({pattern})(\b|\d)", text):
            before = text[: found.start()]
            if _HEDGE.search(before):
                return ""
            if _NEGATION.search(before):
                return "non_expert" if expertise == "expert" else ""
            return expertise
    return ""

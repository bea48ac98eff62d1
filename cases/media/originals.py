"""The stored original of a file, without what identifies its patient."""

import shutil
from pathlib import Path

from cases.media.decoding import DICOM_SUFFIXES, is_medium, read_head, stated_frame_count
from cases.media.dicom import parsing, sniffing
from cases.media.dicom.deidentifying import deidentify
from cases.media.formats import mkt
from cases.media.identity import identity_of
from common.errors import Refusal
from common.files import atomic_write
from jobs.isolation import isolated

TIMEOUT_SECONDS = 300
PATIENT = ("PatientID", "IssuerOfPatientID", "PatientName", "PatientBirthDate")


def keep_original(source: Path, target: Path) -> str:
    """Copy a file into the store, and return its `patient_identity`.

    DICOM is de-identified in a child process, or else refused. A .mkt file loses its patient id.
    Any other picture or clip is unchanged, and what is neither is refused.
    """
    head = read_head(source)
    with atomic_write(target) as draft:
        if sniffing.data_start(head) is not None:
            isolated(deidentify, source, draft, timeout=TIMEOUT_SECONDS)
        else:
            if not is_medium(source):
                _check_unrecognised(source, {source.suffix.lower(), target.suffix})
            shutil.copyfile(source, draft)
            if head.startswith(mkt.MAGIC):
                mkt.blank_patient(draft)
    return patient_identity(source)


def _check_unrecognised(source: Path, suffixes: set[str]) -> None:
    """Refuse what may be DICOM past recognition, with its identifiers still inside."""
    if suffixes & DICOM_SUFFIXES:
        raise Refusal("The file is named as DICOM, but its start is damaged or it is not one.")
    if sniffing.UID_ROOT in read_head(source):  # FFmpeg might still find a video in it
        raise Refusal("The file seems to be DICOM whose start is damaged. Export it again.")
    isolated(stated_frame_count, source, timeout=TIMEOUT_SECONDS)


def is_foreign_dicom(original: Path) -> bool:
    """Whether a file is DICOM without the blank preamble that `keep_original` writes."""
    head = read_head(original)
    return sniffing.data_start(head) is not None and any(head[: sniffing.PREAMBLE_BYTES])


def patient_identity(source: Path) -> str:
    """Return a text that is equal for the files of one patient, or "" if the file names none.

    It identifies the patient: make a pseudonym from it, and never store, log or show it.
    """
    head = read_head(source)
    try:
        if sniffing.data_start(head) is not None:
            with parsing.refusing_damage():
                found = parsing.read_first_groups(source, PATIENT)
                return identity_of(*(str(found.get(keyword) or "") for keyword in PATIENT))
        return identity_of(mkt.patient_id(source)) if head.startswith(mkt.MAGIC) else ""
    except Refusal:
        return ""  # The file is refused, with its cause, when it is kept.

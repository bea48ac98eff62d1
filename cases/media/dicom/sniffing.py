"""Telling a DICOM file by its first bytes."""

import struct

HEAD_BYTES = 2048
PREAMBLE_BYTES = 128
PREFIX = b"DICM"
UID_ROOT = b"1.2.840.10008."  # of the standard's own UIDs, which every header has
FIRST_GROUPS = (0x0000, 0x0002, 0x0008)
ELEMENTS_CHECKED = 3
LONG_VRS = (b"OB", b"OW", b"SQ", b"UN", b"UT")


def data_start(head: bytes) -> int | None:
    """Return where the first element lies, or None for a file that is not DICOM."""
    for position in (PREAMBLE_BYTES, 0):
        if head.startswith(PREFIX, position):
            return position + len(PREFIX)
    return 0 if _starts_with_elements(head, "<") or _starts_with_elements(head, ">") else None


def _starts_with_elements(head: bytes, order: str) -> bool:
    """Whether short elements with ascending tags follow each other, as in no other format."""
    position, previous = 0, (-1, 0)
    for number in range(ELEMENTS_CHECKED):
        if position + 12 > len(head):
            return False
        group, element, vr = struct.unpack_from(order + "HH2s", head, position)
        if (group, element) <= previous or group > 0x0028:
            return False
        if number == 0 and group not in FIRST_GROUPS:
            return False
        layout = "8xI" if vr in LONG_VRS else "6xH" if vr.isalpha() and vr.isupper() else "4xI"
        (length,) = struct.unpack_from(order + layout, head, position)
        position += struct.calcsize(order + layout) + length
        previous = group, element
    return True

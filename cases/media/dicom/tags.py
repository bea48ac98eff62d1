"""The allow-list: the DICOM attributes that describe pixels. No other is read or stored.

Each value is parsed and written anew, so that no text passes in a tag that should hold none.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from pydicom import DataElement, Dataset
from pydicom.datadict import dictionary_description, dictionary_VR, tag_for_keyword
from pydicom.multival import MultiValue
from pydicom.valuerep import format_number_as_ds

from cases.media.formats.colour import bare_profile
from common.errors import Refusal

COLOURS = ("Red", "Green", "Blue")
LAYOUT = (
    *("Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "PlanarConfiguration"),
    *("BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation"),
    *("TotalPixelMatrixColumns", "TotalPixelMatrixRows"),
)
NUMBERS = (
    *LAYOUT,
    *("RescaleSlope", "RescaleIntercept", "WindowCenter", "WindowWidth"),
    *("FrameTime", "FrameTimeVector", "CineRate", "RecommendedDisplayFrameRate"),
    *("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing", "PixelAspectRatio"),
    *("PhysicalUnitsXDirection", "PhysicalUnitsYDirection", "PhysicalDeltaX", "PhysicalDeltaY"),
)
DESCRIPTORS = ("LUTDescriptor", *(f"{name}PaletteColorLookupTableDescriptor" for name in COLOURS))
TABLES = (
    "LUTData",
    *(f"{kind}{name}PaletteColorLookupTableData" for kind in ("", "Segmented") for name in COLOURS),
)
CODES = {
    "PhotometricInterpretation": (
        *("MONOCHROME1", "MONOCHROME2", "PALETTE COLOR", "RGB", "YBR_FULL", "YBR_FULL_422"),
        *("YBR_PARTIAL_420", "YBR_PARTIAL_422", "YBR_ICT", "YBR_RCT", "HSV", "ARGB", "CMYK", "XYB"),
    ),
    "VOILUTFunction": ("LINEAR", "LINEAR_EXACT", "SIGMOID"),
    "PresentationLUTShape": ("IDENTITY", "INVERSE"),
}
SEQUENCES = (
    *("ModalityLUTSequence", "VOILUTSequence", "PresentationLUTSequence"),
    *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
    *("PixelMeasuresSequence", "FramePixelDataPropertiesSequence", "FrameVOILUTSequence"),
    *("PixelValueTransformationSequence", "SequenceOfUltrasoundRegions", "OpticalPathSequence"),
)
ALLOWED = (*NUMBERS, *DESCRIPTORS, *TABLES, *CODES, *SEQUENCES, "ICCProfile")
MAX_DEPTH = 3  # A functional group, its window, and that window's table.


def tags_of(keywords: Iterable[str]) -> list[int]:
    return [tag for keyword in keywords if (tag := tag_for_keyword(keyword))]


_KEYWORDS = dict(zip(tags_of(ALLOWED), ALLOWED, strict=True))


def allowed_part(source: Dataset, is_little_endian: bool, depth: int = 0) -> Dataset:
    """Return the allowed attributes, little-endian. One whose value makes no sense is left out."""
    kept = Dataset()
    for tag in sorted(_KEYWORDS.keys() & source.keys()):
        try:
            vr, value = _rewritten(source, tag, is_little_endian, depth)
        except (ValueError, TypeError, OverflowError):
            if _KEYWORDS[tag] in LAYOUT:
                raise Refusal(
                    f"The DICOM file is damaged: its {dictionary_description(tag)} is not a number."
                ) from None
            continue
        if len(value):
            kept.add(DataElement(tag, vr, value))
    return kept


def _rewritten(source: Dataset, tag: int, is_little_endian: bool, depth: int) -> tuple[str, Any]:
    keyword, vr = _KEYWORDS[tag], dictionary_VR(tag)
    if keyword in TABLES:
        # Raw, since pydicom cannot always tell whether a table is of numbers or of bytes.
        raw = source.get_item(tag).value or b""
        words = np.frombuffer(raw, "<u2" if is_little_endian else ">u2")
        return "OW", words.astype("<u2").tobytes()
    if keyword in DESCRIPTORS:
        raw = source.get_item(tag).value or b""
        return "US", np.frombuffer(raw, "<u2" if is_little_endian else ">u2", 3).tolist()
    value = source[tag].value
    if keyword in SEQUENCES:
        items = value if source[tag].VR == "SQ" and depth < MAX_DEPTH else []
        kept = [allowed_part(item, is_little_endian, depth + 1) for item in items]
        return vr, kept if any(kept) else []
    if keyword in CODES:
        code = str(value).strip().upper()
        return vr, code if code in CODES[keyword] else ""
    if keyword == "ICCProfile":
        return vr, bare_profile(value)
    values = numbers(source, keyword)
    if not all(map(math.isfinite, values)) or (vr[0] == "U" and min(values, default=0) < 0):
        raise ValueError(keyword)
    if vr == "DS":
        return vr, [format_number_as_ds(value) for value in values]
    return vr, values if vr == "FD" else [round(value) for value in values]


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """Return an attribute's values, of which there may be none."""
    value = dataset.get(keyword)
    values = value if isinstance(value, MultiValue | list) else [value]
    # A console set to French may write a decimal comma.
    return [float(str(one).replace(",", ".")) for one in values if one not in (None, "")]


def number(dataset: Dataset, keyword: str, default: float = 0) -> float:
    return next(iter(numbers(dataset, keyword)), default)


def functional_group(header: Dataset, keyword: str, frame: int = 0) -> Dataset:
    """Return what an enhanced file states for a frame or for all, or else the header itself."""
    own = header.get("PerFrameFunctionalGroupsSequence", [])
    shared = header.get("SharedFunctionalGroupsSequence", [])
    for groups in (*own[frame : frame + 1], *shared[:1]):
        if items := groups.get(keyword):
            return items[0]
    return header

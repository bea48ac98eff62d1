"""Synthetic DICOM files of an invented patient, written for a test."""

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from tests.cases.media.media_files import write_video

NAME, PATIENT_ID, BIRTH_DATE = "Invented^Nobody", "MRN-4471902", "19570314"
STUDY_UID = "1.2.826.0.1.3680043.8.498.4471902"
IDENTIFIERS = [text.encode() for text in (*NAME.split("^"), PATIENT_ID, BIRTH_DATE, STUDY_UID)]
VIDEO_SYNTAXES = {"libx264": uid.MPEG4HP41, "libx265": uid.HEVCMP51, "mpeg2video": uid.MPEG2MPML}


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def write_dicom(path, frames, syntax=uid.ExplicitVRLittleEndian, fragments=None, **attributes):
    """Write grey or RGB frames: `[picture]` for a still. An attribute of None is left out.

    `fragments` are the frames as `syntax` compresses them.
    """
    frames = np.asarray(frames)
    is_colour, bits = frames.ndim == 4, 8 * frames.itemsize
    stated = {
        "SOPClassUID": uid.VLEndoscopicImageStorage,
        "SOPInstanceUID": f"{STUDY_UID}.1",
        "StudyInstanceUID": STUDY_UID,
        "PatientName": NAME,
        "PatientID": PATIENT_ID,
        "PatientBirthDate": BIRTH_DATE,
        "NumberOfFrames": len(frames) if len(frames) > 1 else None,
        "Rows": frames.shape[1],
        "Columns": frames.shape[2],
        "SamplesPerPixel": 3 if is_colour else 1,
        "PhotometricInterpretation": "RGB" if is_colour else "MONOCHROME2",
        "PlanarConfiguration": 0 if is_colour else None,
        "BitsAllocated": bits,
        "BitsStored": bits,
        "HighBit": (attributes.get("BitsStored") or bits) - 1,
        "PixelRepresentation": int(frames.dtype.kind == "i"),
        "PixelData": encapsulate(fragments, has_bot=False) if fragments else frames.tobytes(),
    } | attributes
    dataset = item(**{key: value for key, value in stated.items() if value is not None})
    if "PixelData" in dataset:
        dataset["PixelData"].VR = "OB" if fragments or bits == 8 else "OW"
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_dicom_video(path, frames, codec="libx264", container="mp4", rate=25, **attributes):
    """Write frames as a DICOM video, whose container has the patient's name for a title."""

    def entitle(stream):
        stream.container.metadata["title"] = stream.metadata["handler_name"] = NAME

    stream = write_video(path, frames, codec, rate, prepare=entitle, format=container).read_bytes()
    return wrap_video(path, stream, frames, VIDEO_SYNTAXES[codec], **attributes)


def wrap_video(path, stream, frames, syntax=uid.MPEG4HP41, fragment_bytes=2**30, **attributes):
    fragments = [stream[at : at + fragment_bytes] for at in range(0, len(stream), fragment_bytes)]
    stated = {"SOPClassUID": uid.VideoEndoscopicImageStorage, "SamplesPerPixel": 3}
    stated |= {"PhotometricInterpretation": "YBR_PARTIAL_420", "PlanarConfiguration": 0}
    return write_dicom(path, frames, syntax, fragments, **stated | attributes)

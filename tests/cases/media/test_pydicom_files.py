"""Every DICOM file in pydicom's wheel, against pydicom's own rendering."""

from collections import Counter

import numpy as np
import pydicom
import pytest

from benchmarks import dicom_files as report
from cases.media.decoding import colour_frames, grey_frames
from common import limits

FILES = report.FOLDER / "test_files"
CAUSES = {
    "MR_truncated.dcm": "truncated",
    "badVR.dcm": "Number of Frames is not a number",
    "JPEG2000-embedded-sequence-delimiter.dcm": "not of the size that the header states",
    "meta_missing_tsyntax.dcm": "does not state its picture's height",
    "nested_priv_SQ.dcm": "does not state its picture's height",
    "no_meta.dcm": "its start is damaged",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return list(report.compare_all(tmp_path_factory.mktemp("pydicom")))


def test_each_image_looks_as_pydicom_renders_it_or_is_refused_with_its_cause(results, monkeypatch):
    assert Counter(result.outcome for result in results) == {
        report.ALIKE: 90,
        report.UNCOMPARED: 1,
        report.REFUSED: 11,
        report.LEFT_OUT: 6,
        report.NO_IMAGE: 84,
    }
    monkeypatch.setattr(limits, "MIN_SIDE", 1)
    for result in results:
        if result.outcome == report.LEFT_OUT:
            assert CAUSES[result.path.name] in result.cause
        elif result.outcome == report.REFUSED:
            # Its size is the whole cause: without that limit it is read like the others.
            dataset = pydicom.dcmread(result.path)
            assert f"{dataset.Columns} × {dataset.Rows} pixels; each side must" in result.cause
            ours = np.stack(list(colour_frames(result.path)))
            assert np.abs(ours - report.rendering(dataset)).max() <= report.TOLERANCE, result.path


def test_the_file_that_pydicom_cannot_decode_looks_like_its_repaired_twin():
    twins = (next(grey_frames(FILES / name)) for name in ("JPEG-lossy.dcm", "JPGExtended.dcm"))
    assert np.array_equal(*twins)

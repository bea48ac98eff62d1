import numpy as np
import pytest
import tifffile
from django.core.management import call_command

from cases.marks.paths import describe_marks
from cases.marks.schema import to_document
from cases.media.decoding import grey_frames
from cases.models import Media
from common.errors import Refusal
from common.files import checksum
from retrieval.lookup import live_index
from tests.cases.marks.marking import circle
from tests.cases.media.dicom_files import NAME, write_dicom
from tests.cases.media.media_files import bar_number, moving_bar
from tests.support.factories import make_collection, rebuild, texture


@pytest.fixture
def collection(db):
    return make_collection(6)


def reconverted(collection, planes, notes, **stored):
    """Give a case this original and the fields that release 1 stored for it, then reconvert it."""
    media = collection.media.get(case__name="case-000")
    tifffile.imwrite(media.folder / "original.tif", planes, imagej=True, metadata=notes)
    media.playable_path.rename(media.folder / "playable.mp4")
    stored |= {"kind": "video", "original": "original.tif", "playable": "playable.mp4"}
    Media.objects.filter(pk=media.pk).update(frame_rate=12, duration=1, **stored)
    call_command("rebuild", collection.name, "--reconvert", "CASE-000")
    return Media.objects.get(pk=media.pk)


def test_channels_that_were_a_clip_become_a_still_and_are_described_again(collection):
    def signatures():
        return dict(live_index(collection).signatures.values_list("case__name", "descriptions"))

    rebuild(collection)
    before = signatures()
    planes = np.stack([texture(False, seed) for seed in range(3)])
    media = reconverted(collection, planes, {"axes": "CYX", "mode": "composite"})
    assert (media.kind, media.frame_rate) == ("image", 0)
    assert list(media.folder.glob("playable.*")) == [media.playable_path]
    assert [name for name, file in signatures().items() if file != before[name]] == ["case-000"]


def test_a_trim_key_frame_and_marks_stay_on_their_frames_when_the_rate_is_corrected(collection):
    times = {"trim_start": 0.25, "trim_end": 0.75, "key_time": 0.25}
    times["marks"] = to_document([circle(frame=5)])
    media = reconverted(collection, moving_bar(), {"axes": "TYX", "finterval": 0.5}, **times)
    assert [bar_number(frame) for frame in grey_frames(media.playable_path)] == [3, 4, 5, 6, 7, 8]
    assert (media.frame_rate, media.duration) == (2, 3)
    assert (media.trim_start, media.trim_end, media.key_time) == (1.5, 4.5, 1.5)
    assert [mark["frame"] for mark in describe_marks(media)] == [2]


def test_dicom_that_was_taken_for_a_tiff_loses_its_patients_name(collection):
    media = collection.media.get(case__name="case-000")
    write_dicom(media.original_path, [texture(False, 0)])
    media.original_path.write_bytes(b"II*\0" + media.original_path.read_bytes()[4:])
    for _ in range(2):
        call_command("rebuild", collection.name, "--reconvert", "case-000")
        media.refresh_from_db()
        assert not any(NAME.encode() in path.read_bytes() for path in media.folder.iterdir())
        assert media.checksum == checksum(media.original_path)
        assert np.array_equal(next(grey_frames(media.original_path)), texture(False, 0))


def test_an_unknown_case_is_named(collection):
    with pytest.raises(Refusal, match="case-999"):
        call_command("rebuild", collection.name, "--reconvert", "case-999")

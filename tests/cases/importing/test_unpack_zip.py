import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pytest

from cases.importing.archives import unpack
from common import limits
from common.errors import Refusal


def write_zip(tmp_path, names, content=b"pixels" * 100, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
        for name in names:
            archive.writestr(name, content)
    return tmp_path / "a.zip"


def test_what_macos_and_windows_add_is_left_out(tmp_path):
    litter = ["__MACOSX/study/._a.mp4", "study/.DS_Store", "study/Thumbs.db", "study/~$cases.xlsx"]
    path = write_zip(tmp_path, ["study/", "./study/cases.csv", "study\\clips\\a.mp4", *litter])
    found = unpack(path, tmp_path / "out")
    assert found == [Path("study/cases.csv"), Path("study/clips/a.mp4")]
    assert (tmp_path / "out" / found[1]).read_bytes() == b"pixels" * 100


@pytest.mark.parametrize(
    "stored", [unicodedata.normalize("NFD", "côlon.mp4").encode(), "côlon.mp4".encode("cp850")]
)
def test_accents_survive_a_zip_that_does_not_state_its_encoding(tmp_path, stored):
    path = write_zip(tmp_path, ["x" * len(stored)])
    path.write_bytes(path.read_bytes().replace(b"x" * len(stored), stored))
    assert unpack(path, tmp_path / "out") == [Path("côlon.mp4")]


@pytest.mark.parametrize("name", ["../a", "b/../../a", "..\\a", "/a", "C:\\a", "b/C:a"])
def test_a_path_outside_the_zip_is_refused_before_anything_is_written(tmp_path, name):
    with pytest.raises(Refusal, match="outside itself"):
        unpack(write_zip(tmp_path, ["fine.mp4", name]), tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_a_link_is_refused(tmp_path):
    link = zipfile.ZipInfo("a.mp4")
    link.external_attr = 0o120777 << 16
    with pytest.raises(Refusal, match="is a link"):
        unpack(write_zip(tmp_path, [link], b"../b"), tmp_path / "out")


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["a", "./a"], "twice"), (["a", "a/b"], "cannot be unpacked"), (["a" * 300], "cannot be")],
)
def test_names_that_cannot_be_files_are_refused(tmp_path, names, cause):
    with pytest.raises(Refusal, match=cause):
        unpack(write_zip(tmp_path, names), tmp_path / "out")


def test_a_password_is_named(tmp_path):
    path = write_zip(tmp_path, ["a"])
    data = bytearray(path.read_bytes())
    data[data.index(b"PK\1\2") + 8] |= 1
    path.write_bytes(data)
    with pytest.raises(Refusal, match="password"):
        unpack(path, tmp_path / "out")


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MAX_UNPACKED_BYTES", 1000, "unpacks to more"),
        ("MAX_ZIP_FILES", 1, "over 1 files"),
        ("MAX_ZIP_DIRECTORY_BYTES", 50, "files"),
    ],
)
def test_limits_are_checked_before_unpacking(tmp_path, monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(Refusal, match=cause):
        unpack(write_zip(tmp_path, ["a", "b"]), tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))


def test_a_member_that_understates_its_size_is_not_unpacked_past_it(tmp_path):
    path = write_zip(tmp_path, ["a"], bytes(5_000_000))
    path.write_bytes(path.read_bytes().replace((5_000_000).to_bytes(4, "little"), b"\1\0\0\0"))
    with pytest.raises(Refusal, match="damaged"):
        unpack(path, tmp_path / "out")
    assert (tmp_path / "out/a").stat().st_size <= 1


def test_damage_gives_the_right_content_or_a_refusal(tmp_path):
    path = write_zip(tmp_path, ["a", "b"])
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for position in range(len(whole)):
        for data in whole[:position], whole[:position] + rng.bytes(1) + whole[position + 1 :]:
            path.write_bytes(data)
            try:
                found = unpack(path, tmp_path / "out")
            except Refusal:
                continue
            assert all((tmp_path / "out" / name).read_bytes() == b"pixels" * 100 for name in found)

"""Packages of clips and of real data, imported where their collection never was."""

import json

import numpy as np
import pytest

from cases.editing.converting import request_trim
from cases.media.decoding import colour_frames
from cases.models import Collection, Media
from tests.cases.media.media_files import bar_number, moving_bar, write_video
from tests.packages.packaging import command, contents, members
from tests.support.factories import run_jobs
from tests.support.installation import installation
from tests.support.real_data import real_data

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]


def test_a_clip_arrives_trimmed_and_masked_with_its_key_frame(tmp_path):
    write_video(tmp_path / "SECRET.mp4", moving_bar(25))
    (tmp_path / "cases.csv").write_text("case,file,patient,diagnosis\nclip,SECRET.mp4,p,benign")
    command("import_cases", "clips", tmp_path / "cases.csv", "--set", "radius=8")
    Media.objects.update(mask={"version": 1, "field": None, "boxes": [[0, 0, 0.25, 0.25]]})
    request_trim(Media.objects.get(), 0.2, 0.8)
    run_jobs()
    Media.objects.update(key_time=0.4)

    command("export_collection", "clips", tmp_path / "clips.zip")
    command("import_collection", tmp_path / "clips.zip", "--name", "copy")
    assert contents("copy") == contents("clips")
    sent, arrived = Media.objects.order_by("pk")
    assert arrived.original_path.read_bytes() == sent.playable_path.read_bytes()
    assert b"SECRET" not in (tmp_path / "clips.zip").read_bytes()
    for path in (arrived.original_path, arrived.playable_path):
        frames = np.array(list(colour_frames(path)))
        assert [bar_number(frame[..., 0]) for frame in frames] == list(range(5, 20))
        assert frames[:, :12, :12].max() < 8  # white in the original


def test_features_and_ratings_are_the_same_in_another_data_folder(tmp_path):
    polyps = real_data("polyps")
    command("import_cases", "polyps", polyps / "cases.csv", "--features", polyps / "features.csv")
    command("import_ratings", "polyps", polyps / "ratings-subtypes.csv")
    assert "76 cases, 0 files, 532 ratings" in command(
        "export_collection", "polyps", tmp_path / "polyps.zip"
    )
    assert b"BEGINNER" not in members((tmp_path / "polyps.zip").read_bytes())["collection.json"]
    with installation("sqlite") as elsewhere:
        elsewhere.run("import_collection", tmp_path / "polyps.zip")
        there = elsewhere.python(
            "import json; from tests.packages.packaging import contents;"
            "print(json.dumps(contents('polyps')))"
        )
    assert json.loads(there) == contents("polyps")


@pytest.mark.parametrize(
    ("name", "classes", "votes"),
    [
        ("colon-histology", [], ""),
        ("animals", ["bird", "cat", "deer", "dog", "horse"], "votes.csv"),
    ],
)
def test_a_sample_of_real_pictures_and_counts_arrives_the_same(tmp_path, name, classes, votes):
    data = real_data(name)
    header, *rows = (data / "cases.csv").read_text().splitlines()
    rows = rows[:: len(rows) // 10]
    (tmp_path / "images").symlink_to(data / "images")
    (tmp_path / "cases.csv").write_text("\n".join([header, *rows]))
    flags = [f"--class={each}" for each in classes] + ["--set=radius=8", "--set=words=8"]
    command(
        "import_cases", name, tmp_path / "cases.csv", *flags, f"--set=step={8 if votes else 80}"
    )
    if votes:
        kept = {"case", *(row.split(",")[0] for row in rows)}
        lines = (data / votes).read_text().splitlines()
        (tmp_path / votes).write_text("\n".join(x for x in lines if x.split(",")[0] in kept))
        command("import_ratings", name, tmp_path / votes)
    command("export_collection", name, tmp_path / "shared.zip")
    command("import_collection", tmp_path / "shared.zip", "--name", "copy")
    assert contents("copy") == contents(name)
    assert Collection.objects.get(name="copy").cases.servable().count() == len(rows)
    assert len(contents("copy")["counts"]) == (len(rows) if votes else 0)

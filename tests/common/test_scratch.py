import subprocess
import sys

import pytest

from common.files import atomic_write, scratch_folder, write_atomically

WRITER = """
import sys, pathlib
from common.files import atomic_write
with atomic_write(pathlib.Path(sys.argv[1], "backup.zip")) as draft:
    draft.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


def test_a_draft_is_kept_while_its_writer_lives_and_removed_by_the_next_one_after(tmp_path):
    command, pipe = [sys.executable, "-c", WRITER, tmp_path], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as writer:
        writer.stdout.readline()
        write_atomically(tmp_path / "other", b"")
        assert [path.read_text() for path in tmp_path.glob(".*/*")] == ["half"]
        writer.kill()
    write_atomically(tmp_path / "other", b"")
    assert [path.name for path in tmp_path.iterdir()] == ["other"]


def test_other_files_and_this_processs_own_scratch_are_left_alone(tmp_path):
    (tmp_path / ".download.part").touch()
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path):
        assert first.exists()
    assert [path.name for path in tmp_path.iterdir()] == [".download.part"]


def test_a_write_does_not_bring_back_a_removed_folder(tmp_path):
    with pytest.raises(FileNotFoundError), atomic_write(tmp_path / "erased" / "file"):
        pass
    assert not list(tmp_path.iterdir())

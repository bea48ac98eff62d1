from cases.media.decoding import VERSION_FILE
from cases.media.playback import make_playable
from cases.parameters import Parameters
from retrieval.vision.derived import Source
from retrieval.vision.recipe import Recipe
from tests.cases.media.media_files import moving_bar, write_video


def test_a_description_is_outdated_only_when_another_decoder_remakes_the_playable_copy(tmp_path):
    source = Source(write_video(tmp_path / "a.mp4", moving_bar()), "checksum", None, None)

    def names():
        return {source.description_path(Recipe.of(Parameters())), source.mosaics_path}

    make_playable(source.original, tmp_path)
    today = names()
    (tmp_path / VERSION_FILE).unlink()  # as release 1 left the folder
    assert not names() & today
    make_playable(source.original, tmp_path)
    assert names() == today

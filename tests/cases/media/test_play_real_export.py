import numpy as np
from playwright.sync_api import expect

from cases.importing.locating import folder_locator
from cases.importing.manifests import ManifestRow
from cases.importing.staging import stage_import
from cases.media.decoding import grey_frames
from tests.support.factories import make_collection, run_jobs
from tests.support.real_data import real_data

# Every 16th pixel of the frame on show.
PIXELS = """video => {
  const context = new OffscreenCanvas(576, 592).getContext("2d");
  context.drawImage(video, 0, 0);
  return [...context.getImageData(0, 0, 576, 592).data.filter((_, at) => at % 64 === 1)];
}"""


def test_the_real_export_imports_plays_and_seeks(open_page, instructor):
    path, collection = real_data("pcle/colon.mpeg"), make_collection(parameters={"radius": 60})
    row = ManifestRow(2, "colon", path.name, "patient", "benign")
    stage_import(collection, "cases.csv", [row], folder_locator(path.parent))
    run_jobs()

    page = open_page(instructor)
    assert page.goto(collection.cases.get().get_absolute_url()).ok
    video = page.locator("video")
    page.wait_for_function("() => document.querySelector('video')?.currentTime > 0.3")
    originals = np.array([frame.ravel()[::16] for frame in grey_frames(path)], float)
    for frame in (231, 40):
        page.get_by_label("Position in the clip").fill(str(frame))
        expect(video).to_have_js_property("seeking", False)
        errors = np.abs(originals - video.evaluate(PIXELS)).mean(axis=1)
        assert errors[frame] < 2
        assert abs(errors.argmin() - frame) <= 1  # The export holds each picture twice.

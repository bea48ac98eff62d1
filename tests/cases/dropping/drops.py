"""Drops, made directly or through the requests that a browser sends."""

import io
import tempfile
from pathlib import Path

from cases.dropping.receiving import Offered, announce, receive
from cases.models import Drop
from tests.cases.media.dicom_files import write_dicom
from tests.support.factories import run_jobs, texture


def dicom(number, patient_id):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "IM1")
        write_dicom(
            path, [texture(number % 2, number)], PatientID=patient_id, PatientName="Roe^Jane"
        )
        return path.read_bytes()


def make_drop(collection, user, files):
    drop, contents = collection.drops.create(user=user), list(files.values())
    offered = [Offered(path, len(content)) for path, content in files.items()]
    for number, file in announce(drop, offered).items():
        receive(file, io.BytesIO(contents[number]).read)
    return drop


class Dropper:
    """An instructor at the page. `plan` is the last reply on how the drop stands."""

    def __init__(self, client, collection):
        self.client, self.collection = client, collection
        self.page = self.plan = None

    def offer(self, files, more=False):
        url = f"{self.page}files/" if more else f"/collections/{self.collection.pk}/drops/"
        lines = (f"{len(content)} {path}" for path, content in files.items())
        return self.client.post(url, {"files": "\n".join(lines)})

    def drop(self, files, more=False, only=None):
        """Send the files that are asked for, or `only` the first few. Return their paths."""
        reply, paths = self.offer(files, more).json(), list(files)
        self.page, wanted = reply["page"], list(reply["wanted"].items())[:only]
        for number, url in wanted:
            sent = self.client.post(url, files[paths[int(number)]], "application/octet-stream")
            assert sent.status_code == 204
        run_jobs()
        self.look()
        return [paths[int(number)] for number, _ in wanted]

    def look(self):
        self.plan = self.client.get(f"{self.page}plan/").json()

    def change(self, action, key="", value="", paths=()):
        ids = " ".join(str(self.tile(path)["id"]) for path in paths)
        fields = {"action": action, "key": key, "value": value, "files": ids}
        self.plan = self.client.post(f"{self.page}plan/", fields).json()

    def tile(self, ending):
        (tile,) = [tile for tile in self.plan["files"] if tile["path"].endswith(ending)]
        return tile

    @property
    def summary(self):
        return " ".join(self.plan["panels"]["summary"].split())

    @property
    def row(self):
        return Drop.objects.get(pk=self.page.split("/")[-2])

    def finish(self):
        assert self.plan["ready"], self.summary
        self.client.post(f"{self.page}import/")
        run_jobs()
        self.look()

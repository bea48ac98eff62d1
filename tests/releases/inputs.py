"""Write the synthetic pictures, clips and tables that a release's fixture is made from."""

import csv

import av
import cv2
import numpy as np

LABELS = ("Non-neoplastic", "Neoplastic")
SUBTYPES = ("Hyperplastic polyp", "Adenoma")


class Inputs:
    def __init__(self, folder):
        self.folder, self.random = folder, np.random.default_rng(0)
        folder.mkdir(exist_ok=True)

    def table(self, name, rows):
        with (self.folder / name).open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
        return self.folder / name

    def manifest(self, name, cases, suffix=None):
        """Write a manifest with its media. The classes alternate, and a patient has one of each."""
        header = ("case", "file", "patient", "diagnosis", "subtype", "explanation")
        table = [(*header, "microns_per_pixel")]
        for case in cases:
            number = _number(case)
            file, positive = f"{case}{suffix}" if suffix else "", number % 2
            if suffix:
                (self._clip if suffix == ".avi" else self._picture)(self.folder / file, positive)
            facts = LABELS[positive], SUBTYPES[positive], f"Synthetic, é {number}", 1.5
            table.append((case, file, f"patient-{number // 2:02}", *facts))
        return self.table(name, table)

    def features(self, name, cases):
        table = [
            (case, *(self.random.uniform(1, 3, 4) + _number(case) % 2 * np.arange(4) / 2).round(4))
            for case in cases
        ]
        return self.table(name, [("case", "f1", "f2", "f3", "f4"), *table])

    def ratings(self, name, cases, readers, labels=LABELS):
        table = [("case", "reader", "expertise", "diagnosis")]
        for case in cases:
            hardness = self.random.uniform(0, 0.6)
            for number, reader in enumerate(readers):
                said = _number(case) % 2 != (self.random.random() < hardness)
                table.append(
                    (case, reader, ("expert", "non-expert")[number % 2], labels[int(said)])
                )
        return self.table(name, table)

    def _tissue(self, positive, height, width):
        noise = cv2.GaussianBlur(self.random.normal(size=(height, width)), (0, 0), 3)
        noise /= noise.std()
        stripes = 1.4 * np.sin(np.arange(width) / 2.5 + 0.6 * noise)
        share = self.random.uniform(0.3, 0.7) if positive else self.random.uniform(0, 0.45)
        return np.clip(128 + 45 * (share * stripes + (1 - share) * noise), 0, 255).astype(np.uint8)

    def _picture(self, path, positive):
        cv2.imwrite(str(path), self._tissue(positive, 56, 56), [cv2.IMWRITE_JPEG_QUALITY, 50])

    def _clip(self, path, positive):
        side, tissue = 64, self._tissue(positive, 64, 96)
        with av.open(str(path), "w") as container:
            stream = container.add_stream("mpeg4", rate=8, options={"qmin": "6", "qmax": "6"})
            stream.height = stream.width = side
            for left in range(0, 24, 3):
                pixels = np.ascontiguousarray(tissue[:, left : left + side])
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="gray")))
            container.mux(stream.encode())


def _number(case):
    return int(case.rpartition("-")[2])

"""The search for a disk radius on real pictures: its choice, its gain, its cost and its errors."""

import csv
import json
import os
import sys
from collections import Counter
from functools import cache
from typing import Any

import numpy as np

from benchmarks.data import DATA
from cases.parameters import Parameters
from retrieval.radius.search.candidates import candidate_scales, field_side, quick_descriptors
from retrieval.radius.search.sampling import balanced_sample
from retrieval.radius.search.scoring import SIGNIFICANCE, sample_neighbours, separation
from retrieval.vision.derived import Source
from tests.support.installation import Installation, installation

CLASSES = {
    "colon-histology": ["--positive=malignant"],
    "mitoses": ["--positive=atypical"],
    "animals": [f"--class={name}" for name in ("bird", "cat", "deer", "dog", "horse")],
}
SEEDS, SHUFFLES, SAMPLE = 5, 1000, 300
PERMUTATIONS = 99  # for each shuffle. Fewer than in a real search, which leaves the level as it is

START_AFRESH = """
from cases.models import Collection
collection = Collection.objects.get()
Collection.objects.update(radius_choice="automatic")
collection.indexes.update(digest="", signatures_digest="")
for media in collection.media.all():
    for path in media.folder.glob("description-*"):
        path.unlink()
"""
PRINT_SEARCH = """
import json
from cases.models import Collection
print(json.dumps(Collection.objects.get().radius_search))
"""


def main() -> None:
    for name in sys.argv[1:] or CLASSES:
        print(name)
        with installation("sqlite") as product:
            product.run(
                "import_cases", "bank", DATA / name / "cases.csv", "--draft", *CLASSES[name]
            )
            default = timed(product, "publish", "bank")
            print("  default radius:", accuracy(product))
            product.python(START_AFRESH)
            searched = timed(product, "rebuild", "bank")
            print("  chosen radius:", accuracy(product), product.python(PRINT_SEARCH).strip())
        print(
            f"  first rebuild: {searched:.0f} s of CPU time against {default:.0f} s, "
            f"{searched / default:.1f} times"
        )
        repeat_search(name)


def timed(product: Installation, *command: str) -> float:
    before = os.times()
    product.run(*command)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])  # the children's user and system time


def accuracy(product: Installation) -> str:
    found = json.loads(product.run("evaluate", "bank", "--json"))["retrieval"]
    if found["confusion"]:
        recalls = np.diag(found["confusion"]) / np.sum(found["confusion"], axis=1)
    else:
        recalls = [found["sensitivity"], found["specificity"]]
    return f"accuracy {found['accuracy']:.3f}, balanced {np.mean(recalls):.3f}"


def repeat_search(name: str) -> None:
    """Search with other seeds, and on each seed's sample with meaningless diagnoses."""
    with (DATA / name / "cases.csv").open() as file:
        rows = list(csv.DictReader(file))
    classes, patients = (
        np.unique([row[column] for row in rows], return_inverse=True)[1]
        for column in ("diagnosis", "patient")
    )
    sources = [Source(DATA / name / row["file"], "", None, None) for row in rows]
    side = np.median([field_side(source, 1) for source in sources[:15]])
    scales = candidate_scales(float(side), Parameters().radius)

    @cache
    def described(row: int) -> list[Any]:
        return quick_descriptors(sources[row], 1, scales)

    choices, none_does = [], Counter[str]()
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        sample = balanced_sample(classes, patients, SAMPLE, rng)
        labels, owners = classes[sample], patients[sample]
        by_scale = zip(*map(described, sample), strict=True)
        lists = [sample_neighbours(each, owners, Parameters(seed=seed)) for each in by_scale]
        scores, p = separation(lists, labels, owners, rng)
        choices.append(f"{scales[int(np.argmax(scores))].radius} (p = {p:.3f})")
        for _ in range(SHUFFLES // SEEDS):
            of_patient = rng.permutation(patients.max() + 1) % (classes.max() + 1)
            for way, dealt in (("case", rng.permutation(labels)), ("patient", of_patient[owners])):
                found = separation(lists, dealt, owners, rng, PERMUTATIONS)
                none_does[way] += found.p_value > SIGNIFICANCE
    print("  best radius by seed:", ", ".join(choices))
    print(f"  none beats chance, of {SHUFFLES} shuffles by:", dict(none_does))


if __name__ == "__main__":
    main()

"""Every method of `compare` on colon-histology over three seeds, then with shuffled diagnoses."""

import json
import os
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.data import DATA
from cases.parameters import Parameters
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.options import Gallery, neighbour_lists
from retrieval.similarity.voting import figures, vote
from tests.support.installation import installation

SEEDS, SHUFFLES = (0, 1, 2), 50
OPTIONS = {
    "none": Parameters(),
    "fisher": Parameters(word_weighting="fisher"),
    "selection": Parameters(word_weighting="selection"),
    "outlier removal": Parameters(outlier_removal=True),
}
PRINT_GALLERY = """
import json
from retrieval.models import Index
from retrieval.lookup import load_index
arrays = load_index(Index.objects.get(live=True))
gallery = vars(arrays.gallery) | {"classes": arrays.diagnoses.positive}
print(json.dumps({name: array.tolist() for name, array in gallery.items()}))
"""


def main() -> None:
    runs = defaultdict(list)
    with installation("sqlite") as product:
        manifest = DATA / "colon-histology" / "cases.csv"
        product.run("import_cases", "colon", manifest, "--positive", "malignant")
        for seed in SEEDS:
            product.run("rebuild", "colon", "--set", f"seed={seed}")
            before = commands_cpu_time()
            for method in json.loads(product.run("compare", "colon", "--json"))["methods"]:
                runs[method["name"]].append(method)
            print(f"seed {seed}: compare took {commands_cpu_time() - before:.0f} s of CPU time")
        arrays = json.loads(product.python(PRINT_GALLERY))
    print_methods(runs)
    print_shuffled(Gallery(**{name: np.array(values) for name, values in arrays.items()}))


def commands_cpu_time() -> float:
    times = os.times()
    return times.children_user + times.children_system


def print_methods(runs: dict[str, list[dict[str, Any]]]) -> None:
    print("| Method | Accuracy | By seed | Sensitivity | Specificity | AUC | McNemar p by seed |")
    for name, seeds in runs.items():
        accuracy, *others = (
            f"{np.mean([run[figure] for run in seeds]):.3f}"
            for figure in ("accuracy", "sensitivity", "specificity", "auc")
        )
        each = ", ".join(f"{run['accuracy']:.3f}" for run in seeds)
        p = ", ".join(f"{run['mcnemar_p']:.2g}" for run in seeds)
        print("|", " | ".join([f"`{name}`", accuracy, each, *others, p]), "|")


def print_shuffled(gallery: Gallery) -> None:
    print(f"| Option | Accuracy over {SHUFFLES} shuffles | AUC | Standard error of the AUC |")
    for name, parameters in OPTIONS.items():
        rng, results = np.random.default_rng(0), []
        for _ in range(SHUFFLES):
            truth = Diagnoses.binary(rng.permutation(gallery.classes))
            lists = neighbour_lists(replace(gallery, classes=truth.classes), parameters, 5)
            found = figures(vote(lists, truth, 5), truth)
            results.append((found.accuracy, found.auc))
        table = np.array(results, float)
        accuracy, auc = table.mean(axis=0)
        error = table[:, 1].std(ddof=1) / np.sqrt(SHUFFLES)
        print(f"| {name} | {accuracy:.3f} | {auc:.3f} | {error:.3f} |")


if __name__ == "__main__":
    main()

"""The part of an index that uses no labels: vocabularies and signatures."""

from collections.abc import Sequence

import numpy as np

from cases.models import Case
from cases.parameters import Parameters
from common.errors import Refusal
from common.progress import Report
from retrieval.core.signatures import feature_signatures, signature_and_cooccurrence
from retrieval.core.storage import load_descriptors, pack, vector_bytes
from retrieval.core.vocabulary import learn_words, sample_descriptors
from retrieval.models import Index, Signature
from retrieval.services.descriptions import CaseDescription

# The packed vocabularies, and an unsaved signature for each case.
Signed = tuple[bytes, list[Signature]]


def sign_descriptions(
    descriptions: Sequence[CaseDescription], parameters: Parameters, report: Report
) -> Signed:
    report(0, 0, "Learning visual words")
    rng = np.random.default_rng(parameters.seed)
    vocabularies = []
    for scale in range(len(descriptions[0].recipe.radii) or 1):
        cases = (load_descriptors(description.path, scale) for description in descriptions)
        sample = sample_descriptors(cases, len(descriptions), rng)
        vocabularies.append(learn_words(sample, parameters.words, rng))
    signatures = []
    for done, stored in enumerate(descriptions):
        report(done, len(descriptions), "Counting visual words")
        description = stored.load()
        histogram, cooccurrence = signature_and_cooccurrence(description, vocabularies)
        signatures.append(
            Signature(
                description=stored.path.name,
                warnings=list(description.warnings),
                histogram=vector_bytes(histogram),
                cooccurrence=vector_bytes(cooccurrence),
                embedding=vector_bytes(description.embedding),
            )
        )
    return pack(*vocabularies), signatures


def sign_features(cases: Sequence[Case]) -> Signed:
    by_length = {len(case.features or ()): case for case in cases}
    if len(by_length) > 1:
        examples = " and ".join(f"{case.name} has {count}" for count, case in by_length.items())
        raise Refusal(
            f"Cases must have the same features, but {examples}. Import one file for all of them."
        )
    histograms = feature_signatures(np.array([case.features for case in cases], float))
    return b"", [Signature(histogram=vector_bytes(histogram)) for histogram in histograms]


def copy_signatures(index: Index) -> Signed:
    columns = "description", "warnings", "histogram", "cooccurrence", "embedding"
    rows = index.signatures.order_by("position").values(*columns)
    return bytes(index.vocabularies), [Signature(**row) for row in rows]

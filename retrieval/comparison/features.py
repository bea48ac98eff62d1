"""What the compared methods need from each case, computed once and kept beside its files."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cases.models import Case
from cases.parameters import Parameters
from common.errors import Refusal
from common.files import write_atomically
from jobs.isolation import isolated
from retrieval.comparison.methods.baselines import BASELINES, baseline_features
from retrieval.description_cache import CaseDescription, FileDescription, case_descriptions
from retrieval.models import Comparison
from retrieval.vision.storage import digest, pack, unpack

# Raise this when the same frames would give the baselines different features.
VERSION = 1


def family_parameters(parameters: Parameters, family: str) -> Parameters:
    """Return the collection's parameters with only this family's option on."""
    # The paper pairs radii of 30 and 60 pixels.
    paired = parameters.radius * 2 if parameters.radius <= 30 else parameters.radius // 2
    second_radius = (*parameters.radii, paired)[1]
    return replace(
        parameters,
        descriptor="dinov2" if family == "dinov2" else "sift",
        second_radius=second_radius if family == "two-scales" else 0,
        mosaics=family == "mosaics",
        word_weighting="none",
        outlier_removal=False,
    )


def family_descriptions(
    comparison: Comparison, cases: Iterable[Case], family: str
) -> list[CaseDescription]:
    parameters = family_parameters(comparison.method, family)
    return case_descriptions(comparison.collection, cases, parameters)


def feature_files(comparison: Comparison, cases: list[Case]) -> dict[Path, Case]:
    """Return every file that the comparison reads, and the case that it is of."""
    return {
        _feature_path(file, family): description.case
        for family in comparison.families
        if family != "features"
        for description in family_descriptions(comparison, cases, family)
        for file in description.files
    }


def _feature_path(description: FileDescription, family: str) -> Path:
    if family not in BASELINES:
        return description.path
    # The baselines look at the frames that dense SIFT chose.
    key = digest(VERSION, description.path.name)[:20]
    return description.path.with_name(f"baselines-{key}.npz")


def extract(description: CaseDescription, family: str) -> None:
    """Compute one case's features for a family, unless they are there."""
    try:
        description.compute()
        for file in description.described if family in BASELINES else ():
            if not (path := _feature_path(file, family)).exists():
                frames = np.unique(file.load().scales[0].frame)
                rows = isolated(baseline_features, file.source, frames)
                write_atomically(path, pack(**rows))
    except Refusal as refusal:
        raise Refusal(f"{description.case.name}: {refusal}") from refusal


def baseline_rows(description: CaseDescription, family: str) -> NDArray[Any]:
    paths = (_feature_path(file, family) for file in description.described)
    return np.concatenate([unpack(path.read_bytes())[family] for path in paths])


def extract_all(comparison: Comparison, cases: list[Case]) -> None:
    for family in comparison.families:
        if family != "features":
            for description in family_descriptions(comparison, cases, family):
                with suppress(Refusal):  # it is met again, and reported, by the family's own step
                    extract(description, family)

"""The stages of a comparison: features case by case, methods family by family, then the switch."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from django.conf import settings
from django.utils import timezone

from cases.models import Case, Collection
from cases.parameters import has_dinov2
from common.errors import Refusal
from jobs.isolation import isolated
from jobs.models import Job
from jobs.queue import enqueue
from jobs.registry import Step
from retrieval.comparison.features import feature_files
from retrieval.comparison.methods.baselines import BASELINES
from retrieval.comparison.methods.catalogue import FAMILIES
from retrieval.description_cache import case_descriptions
from retrieval.indexing import description_paths, has_clip, step_batches
from retrieval.lookup import indexed_classes, live_index
from retrieval.models import Comparison, Index, Signature
from retrieval.vision.dinov2 import check_model


def request_comparison(collection: Collection) -> Job:
    _comparable_index(collection)
    step = Step("compare", "Comparing retrieval methods", {"collection_id": collection.pk})
    # A lock of its own, so that new cases and ratings need not wait for a long comparison.
    lock = f"comparison:{collection.pk}"
    return enqueue(step, subject=collection.subject, lock=lock)


def is_comparing(collection: Collection) -> bool:
    return Job.objects.unfinished().filter(subject=collection.subject, kind="compare").exists()


def plan_comparison(collection: Collection) -> Comparison | None:
    """Return an unsaved comparison of the live index's cases; None if the stored one is current."""
    index = _comparable_index(collection)
    classes = indexed_classes(index)
    signatures = list(
        index.signatures.select_related("case").prefetch_related("case__media").order_by("position")
    )
    cases = [signature.case for signature in signatures]
    patients = np.unique([signature.patient for signature in signatures], return_inverse=True)[1]
    comparison = Comparison(
        collection=collection,
        index_digest=index.digest,
        parameters=index.parameters,
        classes=classes,
        cases=[[s.case_id, int(p), s.label_id] for s, p in zip(signatures, patients, strict=True)],
        families=_families(cases),
    )
    stored = collection.comparisons.exclude(finished_at=None).filter(index_digest=index.digest)
    if (comparison.families, []) in stored.values_list("families", "omissions"):
        return None
    if "dinov2" in comparison.families:
        try:
            isolated(check_model, settings.DINOV2_MODEL)
        except Refusal as refusal:
            comparison.families.remove("dinov2")
            comparison.omissions = [str(refusal)]
    return comparison


def begin_comparison(comparison: Comparison) -> None:
    """Save the comparison in place of any unfinished one. Call in a transaction."""
    comparison.collection.comparisons.filter(finished_at=None).delete()
    comparison.save()


def feature_steps(comparison: Comparison) -> list[Step]:
    files = feature_files(comparison, _cases(comparison))
    missing = list(dict.fromkeys(case for path, case in files.items() if not path.exists()))
    return [
        Step(
            "compare_cases",
            f"Describe {batch[0].name} for every method",
            {"comparison_id": comparison.pk, "cases": [case.pk for case in batch]},
        )
        for batch in step_batches(missing)
    ]


def family_steps(comparison: Comparison) -> list[Step]:
    return [
        Step(
            "compare_family",
            f"Classifying by {FAMILIES[family]}",
            {"comparison_id": comparison.pk, "family": family},
        )
        for family in comparison.families
    ]


def superseded_files(comparison: Comparison) -> set[Path]:
    """Return the feature files that only an earlier comparison used."""
    collection = comparison.collection
    earlier = collection.comparisons.exclude(pk=comparison.pk)
    files = {path for old in earlier for path in feature_files(old, _cases(old))}
    files -= set(feature_files(comparison, _cases(comparison)))
    wanted = case_descriptions(collection, collection.cases.servable(), collection.method)
    indexed = Signature.objects.filter(index__collection=collection)
    return files - description_paths(indexed) - {file.path for d in wanted for file in d.files}


def finish_comparison(comparison: Comparison, failures: Iterable[Job]) -> None:
    """Replace the stored comparison. Call in a transaction."""
    failed = [step for step in failures if step.kind == "compare_family"]
    for step in failed:
        if step.arguments["family"] == comparison.families[0]:  # the reference for the others
            raise Refusal(step.error)
    comparison.omissions += [f"{step.title} failed. {step.error}" for step in failed]
    comparison.finished_at = timezone.now()
    comparison.save(update_fields=["omissions", "finished_at"])
    comparison.collection.comparisons.exclude(pk=comparison.pk).delete()


def why_not_comparable(index: Index) -> str:
    """Return what keeps methods from being compared on the index, or nothing."""
    if index.signatures.values("patient").distinct().count() < 2:
        return "A comparison needs cases of at least two patients."
    if index.signatures.values("label").distinct().count() < 2:
        return "A comparison needs cases of at least two diagnoses, and these are all of one."
    return ""


def _comparable_index(collection: Collection) -> Index:
    index = live_index(collection)
    if not index:
        raise Refusal("This collection has no index yet. Import cases, and let it be built.")
    if reason := why_not_comparable(index):
        raise Refusal(reason)
    return index


def _families(cases: list[Case]) -> list[str]:
    families = []
    if all(case.lead for case in cases):
        families += ["dense-sift", "nbnn", "two-scales", *BASELINES]
        families += ["mosaics"] * any(map(has_clip, cases))
        families += ["dinov2"] * has_dinov2()
    return families + ["features"] * all(case.features for case in cases)


def _cases(comparison: Comparison) -> list[Case]:
    return list(Case.objects.in_bulk([row[0] for row in comparison.cases]).values())

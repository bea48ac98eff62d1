"""Indexing without the rest of a rebuild."""

from jobs.queue import enqueue
from retrieval.indexing import activate_index, build_index, description_steps, prune_indexes
from retrieval.mosaic_cache import request_mosaics
from tests.support.factories import run_jobs


def reindex(collection, allow_failure=False, **changes):
    collection.parameters |= changes
    collection.save()
    for step in description_steps(collection):
        enqueue(step, subject=collection.subject)
    run_jobs(allow_failure)
    index = build_index(collection)
    activate_index(index)
    prune_indexes(collection)
    request_mosaics(collection)
    run_jobs(allow_failure)
    return index


def pending_cases(collection):
    ids = [pk for step in description_steps(collection) for pk in step.arguments["cases"]]
    return sorted(collection.cases.filter(pk__in=ids).values_list("name", flat=True))

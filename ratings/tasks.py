from cases.collections.services import lock_collection
from cases.models import Collection
from cases.rebuilds import request_rebuild
from jobs.attempt import Attempt
from jobs.registry import handler
from ratings.importing import counts


@handler(counts.JOB_KIND)
def mark_counts(job: Attempt, collection_id: int) -> None:
    if collection := Collection.objects.filter(pk=collection_id).first():
        plan = counts.plan_counts(collection, counts.Basis.of(collection))
        if any(plan.changes.values()):
            with job.committing():
                lock_collection(collection)
                counts.mark_current_counts(collection, plan)
                request_rebuild(collection)

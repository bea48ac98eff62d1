from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def queue_rebuilds(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Have each analysed collection predicted by today's method. Its levels serve until then."""
    Job = apps.get_model("jobs.Job")
    live = apps.get_model("difficulty.DifficultyModel").objects.filter(live=True)
    unfinished = Job.objects.filter(kind="rebuild", state__in=["queued", "running", "waiting"])
    for collection, last in live.order_by("collection").values_list(
        "collection", "recalibrated_at"
    ):
        subject = f"collection:{collection}"
        if not unfinished.filter(subject=subject).exists():
            Job.objects.create(
                kind="rebuild",
                title="Finding similar cases and difficulty",
                arguments={"collection_id": collection},
                subject=subject,
                lock=subject,
                due_at=last,  # overdue, whatever the clock of the machine that migrates
            )
    if schema_editor.connection.vendor == "postgresql":
        # Pending checks forbid altering a table in the same transaction.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("difficulty", "0006_answer_check"), ("jobs", "0003_dismissed")]

    operations = [migrations.RunPython(queue_rebuilds, migrations.RunPython.noop)]

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def number_classes(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Comparisons knew a class by its side, and found what was called from the score."""
    Label = apps.get_model("cases.Label")
    for comparison in apps.get_model("retrieval.Comparison").objects.all():
        own = Label.objects.filter(collection=comparison.collection_id)
        by_side = {label["positive"]: label for label in own.values("id", "name", "positive")}
        if len(by_side) < 2:  # it compared classes that are gone
            comparison.delete()
            continue
        comparison.classes = [by_side[False], by_side[True]]
        comparison.cases = [[*row[:2], by_side[row[2]]["id"]] for row in comparison.cases]
        comparison.save()
        for result in comparison.results.all():
            # NBNN's score is not a vote, so the vote's threshold does not apply to it.
            theta = comparison.parameters.get("theta", 0) if result.accuracy_by_k else 0
            result.truth = [int(positive) for positive in result.truth]
            result.called = [-1 if score is None else int(score > theta) for score in result.scores]
            result.save()
    if schema_editor.connection.vendor == "postgresql":
        # Pending checks forbid altering a table in the same transaction.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0003_labels_and_files")]

    operations = [
        migrations.AddField("comparison", "classes", models.JSONField(default=list)),
        migrations.RenameField("methodresult", "positive", "truth"),
        migrations.AddField("methodresult", "called", models.JSONField(default=list)),
        migrations.RunPython(number_classes),
    ]

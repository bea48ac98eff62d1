from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def add_classes(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Give stored reports the keys that today's have. They knew a class by its side."""
    Label = apps.get_model("cases.Label")
    for model in apps.get_model("difficulty.DifficultyModel").objects.all():
        if not (report := model.report):
            continue
        labels = Label.objects.filter(collection=model.collection_id).order_by("positive")
        report["classes"] = list(labels.values("id", "name", "positive"))
        report["retrieval"]["confusion"] = None
        sides = ["positive" if each["positive"] else "negative" for each in report["classes"]]
        for panel in report["difficulty"].values():
            panel["by_class"] = [panel["within_class"][side] for side in sides]
            panel["confusion"] = None
        model.save(update_fields=["report"])
    if schema_editor.connection.vendor == "postgresql":
        # Pending checks forbid altering a table in the same transaction.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("cases", "0005_several_classes"), ("difficulty", "0004_remove_revision")]

    operations = [
        migrations.AlterField("casedifficulty", "beta", models.FloatField(null=True)),
        migrations.RunPython(add_classes),
    ]

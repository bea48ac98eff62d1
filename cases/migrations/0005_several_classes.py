from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def put_positive_second(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("cases", "Label").objects.filter(positive=True).update(position=1)
    if schema_editor.connection.vendor == "postgresql":
        # A restore migrates in one transaction, where pending checks forbid altering the table.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("cases", "0004_overridden")]

    operations = [
        migrations.AlterModelOptions(
            name="label", options={"ordering": ["position", "positive", "pk"]}
        ),
        migrations.RemoveConstraint(model_name="label", name="two_classes"),
        migrations.AddField(
            model_name="label", name="position", field=models.PositiveSmallIntegerField(default=0)
        ),
        migrations.RunPython(put_positive_second, migrations.RunPython.noop),
    ]

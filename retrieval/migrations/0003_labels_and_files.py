import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def fill_signatures(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    names = "cases.Label", "cases.Media", "retrieval.Signature"
    Label, Media, Signature = (apps.get_model(name) for name in names)
    for label in Label.objects.all():  # a collection had at most one of each sign
        own = Signature.objects.filter(index__collection=label.collection_id)
        own.filter(positive=label.positive).update(label=label)
    # A lone class may have been made the positive one since the index was built.
    for pk, label_id in list(Signature.objects.filter(label=None).values_list("pk", "case__label")):
        Signature.objects.filter(pk=pk).update(label=label_id)
    keys = dict(Media.objects.values_list("case", "key"))
    described = Signature.objects.exclude(description="").values_list("pk", "case", "description")
    Signature.objects.bulk_update(
        [
            Signature(pk=pk, descriptions=[f"{keys[case_id].hex}/{name}"])
            for pk, case_id, name in described
        ],
        ["descriptions"],
        batch_size=500,
    )
    if schema_editor.connection.vendor == "postgresql":
        # Pending checks forbid altering a table in the same transaction.
        schema_editor.connection.check_constraints()


def label_field(null: bool) -> "models.ForeignKey[models.Model]":
    return models.ForeignKey(
        "cases.label", django.db.models.deletion.CASCADE, null=null, related_name="+"
    )


class Migration(migrations.Migration):
    dependencies = [("cases", "0006_media"), ("retrieval", "0002_comparisons")]

    operations = [
        migrations.AddField("signature", "label", label_field(null=True)),
        migrations.AddField("signature", "descriptions", models.JSONField(default=list)),
        migrations.RunPython(fill_signatures),
        migrations.AlterField("signature", "label", label_field(null=False)),
        migrations.RemoveField("signature", "description"),
    ]

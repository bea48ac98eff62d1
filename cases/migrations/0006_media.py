import uuid

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

MOVED = (
    *("key", "checksum", "original", "playable", "poster", "kind", "width", "height"),
    *("frame_rate", "duration", "trim_start", "trim_end", "key_time"),
)


def move_files(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Give each case's file a row under the case's key, so that nothing moves on disk."""
    Case, Collection, Media, UploadEntry = (
        apps.get_model("cases", name) for name in ("Case", "Collection", "Media", "UploadEntry")
    )
    names = dict(UploadEntry.objects.values_list("key", "file"))
    rows = Case.objects.exclude(kind="").order_by("pk").values("id", "collection_id", *MOVED)
    Media.objects.bulk_create(
        [Media(case_id=row.pop("id"), name=names.get(row["key"], ""), **row) for row in rows],
        batch_size=500,
    )
    for pk in list(Collection.objects.values_list("pk", flat=True)):
        Collection.objects.filter(pk=pk).update(pseudonym_key=uuid.uuid4())
    if schema_editor.connection.vendor == "postgresql":
        # Pending checks forbid altering a table in the same transaction.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("cases", "0005_several_classes")]

    operations = [
        migrations.CreateModel(
            name='Media',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField(default=1)),
                ('shown', models.CharField(choices=[('question', 'As the question'), ('context', 'Beside the question'), ('feedback', 'After the answer')], default='question', max_length=10)),
                ('draft', models.BooleanField(default=False)),
                ('name', models.TextField(blank=True)),
                ('key', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('checksum', models.CharField(max_length=64)),
                ('original', models.CharField(max_length=100)),
                ('playable', models.CharField(max_length=100)),
                ('poster', models.CharField(max_length=100)),
                ('kind', models.CharField(choices=[('video', 'Video'), ('image', 'Image')], max_length=5)),
                ('width', models.PositiveIntegerField(default=0)),
                ('height', models.PositiveIntegerField(default=0)),
                ('frame_rate', models.FloatField(default=0)),
                ('duration', models.FloatField(default=0)),
                ('mask', models.JSONField(blank=True, null=True)),
                ('field', models.FloatField(blank=True, null=True)),
                ('microns_per_pixel', models.FloatField(blank=True, null=True)),
                ('trim_start', models.FloatField(blank=True, null=True)),
                ('trim_end', models.FloatField(blank=True, null=True)),
                ('key_time', models.FloatField(blank=True, null=True)),
            ],
            options={
                'ordering': ['position', 'pk'],
            },
        ),
        migrations.AddField(
            model_name='case',
            name='alias',
            field=models.CharField(blank=True, db_default='', default='', max_length=200),
        ),
        migrations.AddField(
            model_name='case',
            name='history',
            field=models.TextField(blank=True, db_default='', default=''),
        ),
        migrations.AddField(
            model_name='collection',
            name='pseudonym_key',
            field=models.UUIDField(default=uuid.uuid4, editable=False),
        ),
        migrations.AddField(
            model_name='media',
            name='case',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='media', to='cases.case'),
        ),
        migrations.AddField(
            model_name='media',
            name='collection',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='media', to='cases.collection'),
        ),
        migrations.AddConstraint(
            model_name='media',
            constraint=models.UniqueConstraint(fields=('case', 'checksum'), name='file_once_in_a_case'),
        ),
        migrations.AddConstraint(
            model_name='media',
            constraint=models.UniqueConstraint(condition=models.Q(('shown', 'question')), fields=('collection', 'checksum'), name='question_once_in_a_collection'),
        ),

        migrations.RunPython(move_files),
        migrations.RemoveConstraint(model_name="case", name="case_file_unique"),
        *(migrations.RemoveField(model_name="case", name=name) for name in MOVED),
    ]

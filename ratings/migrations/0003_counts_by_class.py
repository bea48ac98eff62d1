"""Turn each count of readers and positive votes into a count for each class that was chosen."""

from typing import Any

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def split_counts(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    RatingCount: Any = apps.get_model("ratings", "RatingCount")
    rows = RatingCount.with_replaced
    labels = apps.get_model("cases", "Label").objects.order_by("positive", "position")
    for collection in set(rows.values_list("case__collection", flat=True).distinct()):
        # Counts could be imported only into a collection with both classes.
        negative, *_, positive = labels.filter(collection=collection)
        unsplit = rows.filter(case__collection=collection, label=None)
        split = []
        for old in unsplit:
            for label, votes, named in (
                (negative, old.votes - old.positive_votes, old.named_votes - old.named_positive_votes),
                (positive, old.positive_votes, old.named_positive_votes),
            ):
                if votes or named:
                    split.append(
                        RatingCount(
                            case_id=old.case_id,
                            expertise=old.expertise,
                            label=label,
                            # If all are named, the row is set aside with the file's number.
                            votes=votes or named,
                            named_votes=named if votes else 0,
                            current=old.current and votes > 0,
                            positive_votes=0,
                            rating_import_id=old.rating_import_id,
                        )
                    )
        unsplit.delete()
        rows.bulk_create(split, batch_size=2000)
    if schema_editor.connection.vendor == "postgresql":
        # Pending checks would forbid altering the table in this transaction.
        schema_editor.connection.check_constraints()


def label_field(null: bool = False) -> models.ForeignKey:
    return models.ForeignKey(
        null=null, on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="cases.label"
    )


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0005_several_classes"),
        ("ratings", "0002_renamed_readers_and_overlapping_counts"),
    ]

    operations = [
        migrations.RemoveConstraint("ratingcount", "one_current_count"),
        migrations.RemoveConstraint("ratingcount", "votes_add_up"),
        migrations.RenameField("ratingcount", "readers", "votes"),
        migrations.RenameField("ratingcount", "named_readers", "named_votes"),
        migrations.AddField("ratingcount", "label", label_field(null=True)),
        migrations.RunPython(split_counts),
        migrations.RemoveField("ratingcount", "positive_votes"),
        migrations.RemoveField("ratingcount", "named_positive_votes"),
        migrations.AlterField("ratingcount", "label", label_field()),
        migrations.AlterField("rating", "label", label_field()),
        migrations.AddConstraint(
            "ratingcount",
            models.UniqueConstraint(
                condition=models.Q(("current", True)),
                fields=("case", "expertise", "label"),
                name="one_current_count",
            ),
        ),
        migrations.AddConstraint(
            "ratingcount",
            models.CheckConstraint(condition=models.Q(("votes__gt", 0)), name="count_has_votes"),
        ),
    ]

"""Take over the models from `difficulty`. Their tables stay as they are."""

import django.db.models.deletion
import django.db.models.manager
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("difficulty", "0002_difficulties"),
        ("cases", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="RatingImport",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("name", models.TextField()),
                        ("layout", models.CharField(blank=True, max_length=30)),
                        ("count", models.PositiveBigIntegerField(default=0)),
                        ("readers", models.PositiveIntegerField(default=0)),
                        ("earlier_expertise", models.JSONField(default=dict)),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                        (
                            "collection",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="rating_imports",
                                to="cases.collection",
                            ),
                        ),
                        (
                            "user",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                    ],
                    options={
                        "db_table": "difficulty_ratingimport",
                        "ordering": ["-pk"],
                    },
                ),
                migrations.CreateModel(
                    name="RatingUpload",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("name", models.TextField()),
                        ("sheets", models.JSONField()),
                        ("choices", models.JSONField(default=dict)),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                        (
                            "collection",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="cases.collection",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "difficulty_ratingupload",
                    },
                ),
                migrations.CreateModel(
                    name="Reader",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("name", models.CharField(max_length=255)),
                        (
                            "expertise",
                            models.CharField(
                                blank=True,
                                choices=[("expert", "Expert"), ("non_expert", "Non-expert")],
                                max_length=10,
                            ),
                        ),
                        (
                            "collection",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="readers",
                                to="cases.collection",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "difficulty_reader",
                        "ordering": ["name"],
                    },
                ),
                migrations.CreateModel(
                    name="Rating",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("current", models.BooleanField(default=True)),
                        (
                            "case",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="cases.case",
                            ),
                        ),
                        (
                            "label",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="cases.label",
                            ),
                        ),
                        (
                            "subtype",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="cases.subtype",
                            ),
                        ),
                        (
                            "rating_import",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="ratings.ratingimport",
                            ),
                        ),
                        (
                            "reader",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="ratings.reader",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "difficulty_rating",
                    },
                    managers=[
                        ("with_replaced", django.db.models.manager.Manager()),
                    ],
                ),
                migrations.CreateModel(
                    name="RatingCount",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "expertise",
                            models.CharField(
                                blank=True,
                                choices=[("expert", "Expert"), ("non_expert", "Non-expert")],
                                max_length=10,
                            ),
                        ),
                        ("readers", models.PositiveIntegerField()),
                        ("positive_votes", models.PositiveIntegerField()),
                        ("current", models.BooleanField(default=True)),
                        (
                            "case",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="cases.case",
                            ),
                        ),
                        (
                            "rating_import",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="ratings.ratingimport",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "difficulty_ratingcount",
                        "constraints": [
                            models.UniqueConstraint(
                                condition=models.Q(("current", True)),
                                fields=("case", "expertise"),
                                name="one_current_count",
                            ),
                            models.CheckConstraint(
                                condition=models.Q(
                                    ("positive_votes__lte", models.F("readers")), ("readers__gt", 0)
                                ),
                                name="votes_add_up",
                            ),
                        ],
                    },
                    managers=[
                        ("with_replaced", django.db.models.manager.Manager()),
                    ],
                ),
                migrations.AddConstraint(
                    model_name="reader",
                    constraint=models.UniqueConstraint(
                        fields=("collection", "name"), name="reader_name_unique"
                    ),
                ),
                migrations.AddConstraint(
                    model_name="rating",
                    constraint=models.UniqueConstraint(
                        fields=("case", "reader", "rating_import"), name="one_rating_an_import"
                    ),
                ),
                migrations.AddConstraint(
                    model_name="rating",
                    constraint=models.UniqueConstraint(
                        condition=models.Q(("current", True)),
                        fields=("case", "reader"),
                        name="one_current_rating",
                    ),
                ),
            ]
        )
    ]

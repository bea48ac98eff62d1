"""Take over the models from `quiz`. Their tables stay as they are."""

import django.db.models.deletion
import django.utils.timezone
import quiz.models.courses
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("quiz", "0002_courses"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("cases", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Course",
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
                        ("name", models.CharField(max_length=100)),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                        (
                            "created_accounts",
                            models.ManyToManyField(
                                blank=True, related_name="+", to=settings.AUTH_USER_MODEL
                            ),
                        ),
                        (
                            "group",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="course",
                                to="auth.group",
                            ),
                        ),
                        (
                            "owner",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="courses",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                    ],
                    options={
                        "db_table": "quiz_course",
                        "ordering": ["-pk"],
                    },
                ),
                migrations.CreateModel(
                    name="Exam",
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
                        ("name", models.CharField(max_length=100)),
                        ("thresholds", models.JSONField(blank=True, default=dict)),
                        ("acceptable_error", models.PositiveSmallIntegerField(default=10)),
                        ("unacceptable_error", models.PositiveSmallIntegerField(default=30)),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                        ("closed_at", models.DateTimeField(blank=True, null=True)),
                        ("cases", models.ManyToManyField(related_name="exams", to="cases.case")),
                        (
                            "collection",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="exams",
                                to="cases.collection",
                            ),
                        ),
                        (
                            "course",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="exams",
                                to="courses.course",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "quiz_exam",
                        "ordering": ["-pk"],
                    },
                ),
                migrations.CreateModel(
                    name="Invitation",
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
                            "token",
                            models.CharField(
                                default=quiz.models.courses.new_token, max_length=32, unique=True
                            ),
                        ),
                        ("expires_at", models.DateTimeField()),
                        (
                            "course",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="invitations",
                                to="courses.course",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "quiz_invitation",
                        "ordering": ["-pk"],
                    },
                ),
                migrations.CreateModel(
                    name="Sitting",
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
                            "occasion",
                            models.PositiveSmallIntegerField(
                                choices=[(1, "Before"), (2, "After"), (3, "Later")]
                            ),
                        ),
                        ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                        ("closes_at", models.DateTimeField(blank=True, null=True)),
                        (
                            "exam",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="sittings",
                                to="courses.exam",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "quiz_sitting",
                        "ordering": ["occasion"],
                    },
                ),
                migrations.CreateModel(
                    name="Paper",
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
                        ("patients_seen", models.PositiveIntegerField(default=0)),
                        (
                            "quiz",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="paper",
                                to="quiz.quiz",
                            ),
                        ),
                        (
                            "trainee",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="papers",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        (
                            "sitting",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="papers",
                                to="courses.sitting",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "quiz_paper",
                    },
                ),
                migrations.AddConstraint(
                    model_name="exam",
                    constraint=models.CheckConstraint(
                        condition=models.Q(
                            ("acceptable_error__gt", 0),
                            ("unacceptable_error__gt", models.F("acceptable_error")),
                            ("unacceptable_error__lt", 100),
                        ),
                        name="error_rates_in_order",
                    ),
                ),
                migrations.AddConstraint(
                    model_name="sitting",
                    constraint=models.UniqueConstraint(
                        fields=("exam", "occasion"), name="one_sitting"
                    ),
                ),
                migrations.AddConstraint(
                    model_name="paper",
                    constraint=models.UniqueConstraint(
                        fields=("sitting", "trainee"), name="one_paper"
                    ),
                ),
            ]
        )
    ]

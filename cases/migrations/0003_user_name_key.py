from collections import Counter

import django.core.validators
from django.apps.registry import Apps
from django.db import migrations, models

import accounts.names


def fill_users(apps: Apps, schema_editor: object) -> None:
    User = apps.get_model("cases", "User")
    users = list(User.objects.order_by("pk"))
    earlier: Counter[str] = Counter()
    for user in users:
        user.name_key = accounts.names.name_key(user.username)
        user.name_rank = earlier[user.name_key]
        earlier[user.name_key] += 1
    User.objects.bulk_update(users, ["name_key", "name_rank"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("cases", "0002_bank_version")]

    operations = [
        migrations.RemoveConstraint(model_name="user", name="username_unique_in_any_case"),
        migrations.AlterField(
            model_name="user",
            name="username",
            field=models.CharField(
                error_messages={"unique": "Someone already has that name."},
                max_length=150,
                unique=True,
                validators=[
                    django.core.validators.RegexValidator(
                        r"^[\w.@+-][\w.@+'-]*\Z", "Use only letters, digits and @ . + - _ '"
                    )
                ],
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="name_key",
            field=accounts.names.NameKeyField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="user",
            name="name_rank",
            field=models.PositiveSmallIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="user", name="from_roster", field=models.BooleanField(default=False)
        ),
        migrations.RunPython(fill_users, migrations.RunPython.noop),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(
                fields=("name_key", "name_rank"), name="one_account_per_name"
            ),
        ),
    ]

from typing import Any

from django.apps.registry import Apps
from django.db import migrations


def mark_roster_accounts(apps: Apps, schema_editor: object) -> None:
    Course: Any = apps.get_model("courses", "Course")  # mypy knows only its later fields
    created = Course.created_accounts.through.objects
    User = apps.get_model("cases", "User")
    User.objects.filter(pk__in=created.values("user_id")).update(from_roster=True)


class Migration(migrations.Migration):
    dependencies = [("courses", "0001_initial"), ("cases", "0003_user_name_key")]

    operations = [
        migrations.RunPython(mark_roster_accounts, migrations.RunPython.noop),
        migrations.RemoveField(model_name="course", name="created_accounts"),
    ]

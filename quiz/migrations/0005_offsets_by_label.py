from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def key_offsets_by_label(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Turn the one offset, of the positive class against the other, into one for each class."""
    Ability, Label = apps.get_model("quiz", "Ability"), apps.get_model("cases", "Label")
    for pk, collection, skill in list(Ability.objects.values_list("pk", "collection", "skill")):
        if "offset" in skill:
            offset, sd = skill.pop("offset"), skill.pop("offset_sd")
            labels = Label.objects.filter(collection=collection).values_list("pk", "positive")
            skill["offsets"] = {
                str(label): [offset if positive else -offset, sd] for label, positive in labels
            }
            Ability.objects.filter(pk=pk).update(skill=skill)
    if schema_editor.connection.vendor == "postgresql":
        # A restore migrates in one transaction, where pending checks forbid altering the table.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("quiz", "0004_seed")]

    operations = [migrations.RunPython(key_offsets_by_label)]

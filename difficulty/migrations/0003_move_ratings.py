from django.db import migrations


class Migration(migrations.Migration):
    # Second, so that no table is without a model if an upgrade stops between the two.
    dependencies = [("difficulty", "0002_difficulties"), ("ratings", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.DeleteModel(name)
                for name in ("Rating", "RatingCount", "RatingUpload", "RatingImport", "Reader")
            ]
        )
    ]

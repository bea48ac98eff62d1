from django.db import migrations


class Migration(migrations.Migration):
    # Second, so that no table is without a model if an upgrade stops between the two.
    dependencies = [("quiz", "0002_courses"), ("courses", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.DeleteModel(name)
                for name in ("Paper", "Sitting", "Exam", "Invitation", "Course")
            ]
        )
    ]

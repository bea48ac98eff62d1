from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('difficulty', '0003_move_ratings'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='difficultymodel',
            name='revision',
        ),
    ]

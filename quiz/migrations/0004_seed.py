from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('quiz', '0003_move_courses'),
    ]

    operations = [
        migrations.AddField(
            model_name='quiz',
            name='seed',
            field=models.BigIntegerField(blank=True, null=True),
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('cases', '0010_drops'),
    ]

    operations = [
        migrations.AddField(
            model_name='media',
            name='listed',
            field=models.JSONField(blank=True, default=dict, editable=False),
        ),
    ]

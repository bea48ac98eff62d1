from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('cases', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='collection',
            name='bank_version',
            field=models.PositiveBigIntegerField(default=0, editable=False),
        ),
    ]

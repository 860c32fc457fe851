import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="StudySweep",
            fields=[
                (
                    "sweep_ptr",
                    models.OneToOneField(
                        auto_created=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        parent_link=True,
                        primary_key=True,
                        serialize=False,
                        to="runs.sweep",
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("task_name", models.CharField(max_length=200)),
                ("settings", models.JSONField()),
                ("conditions", models.JSONField()),
            ],
            bases=("runs.sweep",),
        ),
    ]

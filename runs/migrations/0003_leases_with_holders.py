from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0002_faults_and_cost")]

    operations = [
        migrations.RenameField(model_name="run", old_name="rescue_at", new_name="queued_at"),
        migrations.AlterField(
            model_name="run",
            name="queued_at",
            field=models.DateTimeField(help_text="If set, a worker takes it whenever it is free.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="lease_holder",
            field=models.CharField(blank=True, default="", max_length=300),
        ),
    ]

from typing import Any

from django.db import migrations


def clear_figures(apps: Any, schema_editor: object) -> None:
    """Version 0.1.0 scored spoiled runs as wrong. Each report is computed again when it is next opened."""
    apps.get_model("experiments", "Experiment").objects.update(figures_text="", headline="")


class Migration(migrations.Migration):
    dependencies = [("experiments", "0002_attempts_and_money")]

    operations = [migrations.RunPython(clear_figures, migrations.RunPython.noop, elidable=True)]

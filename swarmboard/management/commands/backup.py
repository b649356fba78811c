import shutil
import sqlite3
import tempfile
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from runs.kit.commands import BadInput, SwarmboardCommand

BESIDE_THE_DATABASE = ("secret_key", "swarmboard.toml")


class Command(SwarmboardCommand):
    help = "Copy the data folder at one instant, even while it is in use. The copy is a data folder too."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="one that does not exist yet")

    def needs_database(self, options: dict[str, Any]) -> bool:
        # A backup taken before an upgrade must not run that upgrade's migrations.
        return False

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise BadInput("This archive is in PostgreSQL. Back it up with: pg_dump --format=custom")
        if not Path(connection.settings_dict["NAME"]).exists():
            raise BadInput(f"There is no archive in {settings.DATA_DIR}. Check SWARMBOARD_DATA.")
        try:
            if folder.exists():
                raise BadInput(f"{folder} already exists. Name a new folder.")
            _copy_to(folder)
        except (OSError, sqlite3.Error) as error:
            raise CommandError(f"No backup was made in {folder}: {error}") from error
        if self.json:
            self.print_json({"folder": str(folder.resolve())})
        else:
            self.say(f"Saved. To use it, set SWARMBOARD_DATA={folder.resolve()}")


def _copy_to(folder: Path) -> None:
    """Whole or not at all, so that half a copy cannot pass for a backup."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "data"
        draft.mkdir(mode=0o700)
        connection.ensure_connection()
        with closing(sqlite3.connect(draft / Path(connection.settings_dict["NAME"]).name)) as copy:
            connection.connection.backup(copy)
        for name in BESIDE_THE_DATABASE:
            if (settings.DATA_DIR / name).exists():
                shutil.copy2(settings.DATA_DIR / name, draft)
        draft.rename(folder)

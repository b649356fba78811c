from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from boards.models import Board, Project
from runs.kit.commands import BadInput, SwarmboardCommand
from swarmboard import databases

SOURCE = "sqlite"


class Command(SwarmboardCommand):
    help = "Copy the data folder's SQLite archive into the empty PostgreSQL database at DATABASE_URL."

    def handle(self, *args: Any, **options: Any) -> None:
        if connection.vendor != "postgresql":
            raise BadInput("Set DATABASE_URL to the PostgreSQL database that is to take the archive.")
        if User.objects.exists() or Board.objects.exists():
            raise BadInput("The database at DATABASE_URL already holds an archive. Give an empty one.")
        _open_source()
        models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
        # The transaction on the source holds its writers back, so that the copy is of one instant.
        with transaction.atomic(SOURCE), transaction.atomic(), connection.cursor() as cursor:
            # Setting a database up makes these, with ids of its own.
            ContentType.objects.all().delete()
            Project.objects.all().delete()
            counts = {model._meta.db_table: _copy(model) for model in models if model._meta.managed}
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
        if self.json:
            self.print_json({"rows": counts})
        else:
            runs, posts = counts["runs_run"], counts["boards_post"]
            self.say(f"Copied {runs:,} runs and {posts:,} posts. Check them with: swarmboard verify")


def _open_source() -> None:
    source = databases.sqlite(settings.DATA_DIR)
    if not source["NAME"].exists():
        raise BadInput(f"There is no SQLite archive in {settings.DATA_DIR}. Check SWARMBOARD_DATA.")
    connections.settings[SOURCE] = connections.configure_settings({"default": source})["default"]
    executor = MigrationExecutor(connections[SOURCE])
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise BadInput("The SQLite archive is from an older version. Open it once without DATABASE_URL.")


def _copy(model: type[Model]) -> int:
    """By COPY, as `loaddata` would first try an UPDATE, which the record's triggers refuse."""
    fields = [field for field in model._meta.local_concrete_fields if not field.generated]
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    rows = model._base_manager.using(SOURCE).values_list(*(field.attname for field in fields))
    count = 0
    with (
        connection.cursor() as cursor,
        cursor.copy(f"COPY {model._meta.db_table} ({columns}) FROM STDIN") as copy,
    ):
        for row in rows.iterator():
            copy.write_row(
                [field.get_db_prep_save(v, connection) for field, v in zip(fields, row, strict=True)]
            )
            count += 1
    return count

"""What every `swarmboard` command shares: a ready database, exit codes, and `--json`."""

import json
import sys
from argparse import ArgumentParser
from typing import IO, TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.core.validators import validate_slug
from django.db import OperationalError, transaction

from boards.database import prepare_database
from boards.models import Project
from boards.text import listed, quoted
from runs.audit.trail import add_to_trail
from runs.models import Run
from runs.spec.errors import SpecError

if TYPE_CHECKING:
    from rich.console import Console


class BadInput(CommandError):
    def __init__(self, message: str) -> None:
        super().__init__(message, returncode=2)


class SwarmboardCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback"),
        *("--no-color", "--force-color"),
    }
    json = False

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="print one JSON document on stdout")
        return parser

    def needs_database(self, options: dict[str, Any]) -> bool:
        return True

    def execute(self, *args: Any, **options: Any) -> str | None:
        self.json = options.get("json", False)
        name = "stderr" if self.json else "stdout"
        self._stream_for_people: IO[str] = options.get(name) or getattr(sys, name)
        try:
            if self.needs_database(options):
                prepare_database()
            return super().execute(*args, **options)
        except SpecError as error:
            raise BadInput(str(error)) from error
        except OperationalError as error:
            raise CommandError(f"The database failed: {error}") from error

    def run_from_argv(self, argv: list[str]) -> None:
        # Django would put the exception's class name before the message.
        try:
            super().run_from_argv([*argv[:2], "--traceback", *argv[2:]])
        except CommandError as error:
            from runs.kit.terminal import harmless

            self.stderr.write(harmless(str(error)))
            raise SystemExit(error.returncode) from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None

    def console(self) -> "Console":
        """For what people read. With `--json` that goes to stderr."""
        from rich.console import Console

        return Console(file=self._stream_for_people, highlight=False, markup=False, emoji=False)

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()

    def print_json(self, document: object) -> None:
        self.say(json.dumps(document))


def add_project_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--project", default="default", metavar="SLUG", help="default: default")


def project_named(slug: str, *, create: bool = False) -> Project:
    if slug.isascii() and (project := Project.objects.filter(slug=slug).first()):
        if create and project.archived_at:
            raise BadInput(f"Project {slug} is archived. An admin can restore it, on its page.")
        return project
    if not create and slug != "default":
        known = listed(list(Project.objects.values_list("slug", flat=True))) or "none yet"
        raise BadInput(f"There is no project {quoted(slug)}. The projects are: {known}.")
    try:
        validate_slug(slug if len(slug) <= 50 else "")
    except ValidationError:
        raise BadInput("--project: use up to 50 letters, digits, hyphens or underscores.") from None
    if twin := Project.objects.filter(slug__iexact=slug).exclude(slug=slug).first():
        raise BadInput(f"--project: there is a project {twin.slug}, which differs only in case. Use that.")
    with transaction.atomic():
        project, is_new = Project.objects.get_or_create(slug=slug, defaults={"name": slug.capitalize()})
        if is_new:
            add_to_trail("project_created", None, project=project)
    return project


def run_named(identifier: str) -> Run:
    """By its id, or by the address of its page."""
    run_id = identifier.rpartition("/runs/")[2].partition("/")[0]
    if run_id.isascii() and (run := Run.objects.select_related("board").filter(pk=run_id).first()):
        return run
    raise BadInput(f"There is no run {quoted(identifier)}. `swarmboard list` shows their ids.")

from argparse import ArgumentParser
from typing import Any

from boards.text import storable
from runs.kit.commands import BadInput
from swarmboard.accounts.management.base import UserCommand
from swarmboard.accounts.user_tokens import create_token


class Command(UserCommand):
    help = "Print a new API token, and nothing else."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--name", default="Command line", help="how the token is listed")

    def handle(
        self, *args: Any, user: str, project: str, role: str | None, name: str, **options: Any
    ) -> None:
        if len(name) > 100:
            raise BadInput("--name: use at most 100 characters.")
        owner = self.prepared_user(user, project, role)
        _, secret = create_token(owner, storable(name), by=None)
        if self.json:
            self.print_json({"user": owner.username, "token": secret})
        else:
            self.say(secret)

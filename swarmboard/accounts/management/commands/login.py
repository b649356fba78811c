from typing import Any

from runs.system.address import public_url
from swarmboard.accounts.management.base import UserCommand
from swarmboard.accounts.users import sign_in_path


class Command(UserCommand):
    help = "Print a sign-in link that works once, within an hour."

    def handle(self, *args: Any, user: str, project: str, role: str | None, **options: Any) -> None:
        owner = self.prepared_user(user, project, role)
        url = public_url() + sign_in_path(owner)
        if self.json:
            self.print_json({"user": owner.username, "url": url})
        else:
            self.say(url)

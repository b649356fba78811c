from argparse import ArgumentParser
from difflib import get_close_matches

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from boards.models import Role
from boards.text import quoted
from runs.access import projects_for
from runs.kit.commands import BadInput, SwarmboardCommand, add_project_argument, project_named
from swarmboard.accounts.roles import set_role, still_an_operator
from swarmboard.accounts.seat_tokens import ended_seats_sentence
from swarmboard.accounts.users import ensure_user


class UserCommand(SwarmboardCommand):
    """A command that names a user, makes it if need be, and can give it a role."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", metavar="USER", help="made if new; the first user is the operator")
        parser.add_argument("--role", choices=Role.values, help="give this role in the project, made if new")
        add_project_argument(parser)

    @transaction.atomic
    def prepared_user(self, name: str, slug: str, role: str | None) -> User:
        try:
            user, is_new = ensure_user(name)
            if not user.is_active:
                raise ValidationError("This user is deactivated. An operator can undo that in the admin.")
            project = project_named(slug, create=bool(role))
            if role:
                if ended := set_role(project, user, Role(role), by=None):
                    self.stderr.write(ended_seats_sentence(ended))
                if user.is_superuser and role != Role.ADMIN:
                    self.stderr.write(f"The role limits nothing: {still_an_operator(user)}")
            elif user.is_superuser and not project.memberships.exists():
                set_role(project, user, Role.ADMIN, by=None)
        except ValidationError as error:
            raise BadInput(f"USER {quoted(name)}: {' '.join(error.messages)}") from None
        if is_new:
            self.stderr.write(_new_user_sentence(user))
        if not projects_for(user).exists():
            self.stderr.write(f"{user.username} is in no project yet. Give a --role, or invite them.")
        return user


def _new_user_sentence(user: User) -> str:
    if user.is_superuser:
        return f"Made the user {user.username}, who is the operator of {settings.DATA_DIR}."
    others = User.objects.exclude(pk=user.pk).values_list("username", flat=True)
    guess = "".join(f" Did you mean {name}?" for name in get_close_matches(user.username, others, n=1))
    undoing = "An operator can deactivate a user in the admin."
    return f"There was no user {user.username}, so one was made.{guess} {undoing}"

from argparse import ArgumentParser
from threading import Thread
from typing import Any

from django.contrib.auth.models import User

from runs.kit.commands import BadInput, project_named
from runs.models import Run
from runs.system.address import public_url
from swarmboard import server
from swarmboard.accounts.users import ensure_user, sign_in_path
from swarmboard.demo.archive import fill_archive
from swarmboard.demo.folder import login_command, mark_as_demo
from swarmboard.demo.swarms import play_encores, start_live_swarm
from swarmboard.management.commands import serve
from swarmboard.own_worker import own_worker

WELCOME = """
Open this link to watch a simulated swarm argue. It signs you in, once:

    {link}

For another link, as for a second browser, run:

    {login}

The demo keeps its runs in a temporary folder. Ctrl-C stops it and removes them.
"""


class Command(serve.Command):
    help = "Serve an example archive with a simulated swarm running live. It needs no key and no network."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, help="default: 8000, or any free port if that is taken")

    def handle(self, *args: Any, port: int | None, **options: Any) -> None:
        # `swarmboard.cli` gives the demo a folder of its own, which `django-admin demo` would not.
        if User.objects.exists() or Run.objects.exists():
            raise BadInput("This archive is in use. Start the demo with: swarmboard demo")
        try:
            listener = self.listen("127.0.0.1", 8000 if port is None else port)
        except BadInput:
            if port is not None:
                raise
            listener = self.listen("127.0.0.1", 0)
        mark_as_demo()
        with own_worker():
            self.console().print("Running the example swarms…")
            user, _ = ensure_user("demo")
            project = project_named("default")
            fill_archive(project, user)
            live = start_live_swarm(project)
            link = public_url() + sign_in_path(user, live.get_absolute_url())
            Thread(target=play_encores, args=[live], daemon=True).start()
            server.serve(listener, lambda: self.welcome(link))

    def welcome(self, link: str) -> None:
        if self.json:
            self.print_json({"url": link})
        else:
            self.say(WELCOME.format(link=link, login=login_command("demo")))

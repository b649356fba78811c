import socket
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from django.contrib.auth.models import User

from runs.kit.commands import BadInput, SwarmboardCommand
from runs.system.address import public_url
from swarmboard import server
from swarmboard.own_worker import own_worker


class Command(SwarmboardCommand):
    help = "Serve the archive, with a worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: loopback")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free port")
        parser.add_argument("--no-worker", action="store_true", help="leave runs to `swarmboard worker`")

    def handle(self, *args: Any, host: str, port: int, no_worker: bool, **options: Any) -> None:
        listener = self.listen(host, port)
        lines = [f"Swarmboard is at {public_url()}/"]
        if not User.objects.exists():
            lines.append("Nobody can sign in yet. For a link, run: swarmboard login YOUR_NAME")
        with nullcontext() if no_worker else own_worker():
            server.serve(listener, lambda: self.say("\n".join(lines)))

    def listen(self, host: str, port: int) -> socket.socket:
        try:
            return server.listen(host, port)
        except (OSError, OverflowError) as error:
            raise BadInput(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from error

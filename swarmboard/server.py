"""Daphne on uvloop."""

import asyncio
import gc
import socket
import sys
from collections.abc import Callable

from runs.system.address import remember_address
from runs.traces.inbox import inbox
from swarmboard.open_files import raise_open_file_limit

# With the default, requests in flight are scanned again and again, which costs a fifth of their time.
OBJECTS_PER_COLLECTION = 20_000


def listen(host: str, port: int) -> socket.socket:
    """Binds before anything slow happens, so that a port in use is reported at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=2048)
    listener.setblocking(False)
    remember_address(host, listener.getsockname()[1])
    return listener


def serve(listener: socket.socket, on_ready: Callable[[], None]) -> None:
    if sys.platform != "win32":
        import uvloop

        asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
    # Daphne makes its event loop as it is imported.
    from swarmboard.asgi import application
    from swarmboard.web.protocols import BoundedServer

    raise_open_file_limit()
    inbox.start()  # Spans may be waiting from before a restart.
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    endpoint = f"fd:fileno={listener.detach()}"
    BoundedServer(application, endpoints=[endpoint], ready_callable=on_ready, verbosity=0).run()

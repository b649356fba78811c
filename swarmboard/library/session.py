"""Readies Django for a script or a notebook, and keeps its work off any event loop that is running."""

import os
import sys
from collections.abc import Callable
from functools import wraps


def setup() -> None:
    """Readies Django and the data folder. `run`, `experiment` and `load` do this by themselves."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "swarmboard.settings")
    if in_notebook():
        # A kernel runs each cell inside its event loop, but one at a time, so queries cannot interleave.
        os.environ.setdefault("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    import django
    from django.apps import apps

    if not apps.ready:
        django.setup()
    from boards.database import prepare_database

    blocking(prepare_database)()


def in_notebook() -> bool:
    return "ipykernel" in sys.modules and _loop_is_running()


def blocking[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Lets a function that queries the database, or runs its own loop, be called inside an event loop."""

    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        if not _loop_is_running():
            return function(*arguments, **options)
        return _in_own_thread(lambda: function(*arguments, **options))

    return call


def _loop_is_running() -> bool:
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _in_own_thread[T](work: Callable[[], T]) -> T:
    """Waits for the work. An interrupt asks it to stop in good order, as Ctrl-C does in a command."""
    from concurrent.futures import ThreadPoolExecutor

    from django.db import connections

    from runs.system.signals import STOP, stop_on_signals

    def work_and_close() -> T:
        STOP.set(stop)
        try:
            return work()
        finally:
            connections.close_all()

    with stop_on_signals() as stop, ThreadPoolExecutor(1) as pool:
        return pool.submit(work_and_close).result()

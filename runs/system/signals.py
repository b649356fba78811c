"""Lets a command in the foreground stop in good order."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, current_thread, main_thread

STOP: ContextVar[Event | None] = ContextVar("stop", default=None)
"""Only the main thread gets signals. One that works on its behalf is given its event through this."""


@contextmanager
def stop_on_signals(*, hangup: bool = False) -> Iterator[Event]:
    """An event that SIGINT and SIGTERM set, and with `hangup` a closed terminal too."""
    stop = STOP.get() or Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup a closed terminal is meant to change nothing. Windows has no such signal.
    if hangup and hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    handled = numbers if current_thread() is main_thread() else []
    earlier = {number: signal.signal(number, lambda *_: stop.set()) for number in handled}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)

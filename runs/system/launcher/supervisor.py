"""Starts one command, and ends every process that it leaves.

It holds one end of a socket, from which it reads its orders and to which it reports a failure to start.
The other end closes when the turn is over or the driver dies, even by SIGKILL, and that ends the command.
"""

import _thread
import marshal
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TypedDict

from runs.system.launcher import kernel, landlock
from runs.system.launcher.plan import Plan

ON_LINUX = sys.platform == "linux"


class Orders(TypedDict):
    line: str
    cwd: str
    env: dict[str, str]
    scratch: str
    """A folder for this command alone, which is removed afterwards."""
    plan: Plan | None
    """None runs it unconfined."""


def main() -> NoReturn:
    driver = int(sys.argv[1])
    os.set_inheritable(driver, False)
    with open(driver, "rb", closefd=False) as channel:
        orders: Orders = marshal.load(channel)
    if ON_LINUX:
        # Orphans then become our children, whatever group or session they have moved to.
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    child = _fork(driver, lambda: _start(driver, orders))
    # A service manager signals every process at once. This one must stay to clean up.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    _thread.start_new_thread(_kill_when_closed, (driver, child))
    status = _wait_for(child)
    _kill_the_rest(child)
    _remove(orders["scratch"])
    os._exit(status)


def _fork(driver: int, work: Callable[[], NoReturn]) -> int:
    if child := os.fork():
        return child
    try:
        if ON_LINUX:
            kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
        work()
    except Exception as error:
        os.write(driver, str(error).encode(errors="replace"))
    finally:
        os._exit(1)


def _start(driver: int, orders: Orders) -> NoReturn:
    os.setsid()
    plan = orders["plan"]
    if plan and plan["mechanism"] == "namespaces":
        from runs.system.launcher import namespaces

        own_pid = os.getpid()

        def be_first_process() -> NoReturn:
            """When this one ends, the kernel ends all others in the namespace."""
            namespaces.give_next_child(own_pid)
            namespaces.change_root(plan, orders["scratch"])
            os._exit(_wait_for(_fork(driver, lambda: _become_command(orders))))

        namespaces.enter(plan["network"])
        os._exit(_wait_for(_fork(driver, be_first_process)))
    _become_command(orders)


def _become_command(orders: Orders) -> NoReturn:
    os.chdir(orders["cwd"])
    if plan := orders["plan"]:
        kernel.drop_privileges()
        if plan["mechanism"] == "landlock":
            landlock.restrict(plan)
        else:
            landlock.close_abstract_sockets()
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve("/bin/sh", ["/bin/sh", "-c", orders["line"]], orders["env"])


def _wait_for(child: int) -> int:
    """Returns its exit status. As in a shell, that is 128 and the signal's number if a signal ended it."""
    while True:
        ended, status = os.wait()
        if ended == child:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code


def _kill_when_closed(driver: int, child: int) -> None:
    with suppress(OSError):
        os.read(driver, 1)
    with suppress(OSError):
        os.kill(child, signal.SIGKILL)


def _kill_the_rest(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    # The children of each process that we kill become ours, until there are none.
    with suppress(ChildProcessError, PermissionError):
        while True:
            os.waitpid(-1, os.WNOHANG)
            children = _children()
            for child in children:
                os.kill(child, signal.SIGKILL)
            for child in children:
                os.waitpid(child, 0)


def _children() -> list[int]:
    found = []
    for process in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{process}/stat", "rb") as file:
            parent = file.read().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                found.append(int(process))
    return found


def _remove(folder: str) -> None:
    # Some programs, such as Go, leave folders that even their owner may not write to.
    if os.spawnv(os.P_WAIT, "/bin/sh", ["sh", "-c", 'chmod -Rf u+rwx "$0"; rm -rf "$0" 2>/dev/null', folder]):
        os.write(2, f"{folder} could not be removed.\n".encode(errors="replace"))

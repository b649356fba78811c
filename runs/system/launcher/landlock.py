"""Confines a command with Landlock, which works where namespaces are refused, as in most containers."""

import ctypes
import errno
import os
import socket
import stat
import struct
from collections.abc import Iterator
from contextlib import suppress

from runs.system.launcher.kernel import PR_SET_SECCOMP, call, prctl
from runs.system.launcher.plan import DEVICES, Plan, is_within

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 2, 4, 8
_TRUNCATE, _CONNECT_TO_SOCKET = 1 << 14, 1 << 16
_READ = _EXECUTE | _READ_FILE | _READ_FOLDER
_EVERYTHING_IN_VERSION_3 = (1 << 15) - 1
_RIGHTS_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONNECT_TO_SOCKET
_SIGNALS_AND_ABSTRACT_SOCKETS = 0b11

# The versions of Landlock that first govern these.
_TRUNCATION_SINCE, _SCOPES_SINCE, _SOCKET_FILES_SINCE = 3, 6, 9

# For each processor: its name in a seccomp filter, and the number of the `socket` call.
_PROCESSORS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_IO_URING_SETUP, _FIRST_X32_CALL = 425, 0x40000000


def version() -> int:
    try:
        return call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def restrict(plan: Plan) -> None:
    known = version()
    if known < _TRUNCATION_SINCE:
        raise OSError("Landlock is switched off, or the kernel is older than Linux 6.2")
    governs_socket_files = known >= _SOCKET_FILES_SINCE
    everything = _EVERYTHING_IN_VERSION_3 | (_CONNECT_TO_SOCKET if governs_socket_files else 0)
    ruleset = _ruleset(everything, known)
    # Landlock itself keeps a command from the memory and environment of processes outside.
    _allow(ruleset, "/proc", _READ)
    for device in DEVICES:
        _allow(ruleset, device, _READ_FILE | _WRITE_FILE | _TRUNCATE)
    hidden = [path for path, access in plan["paths"].items() if access == "hide"]
    for path, access in plan["paths"].items():
        if access != "hide":
            for part, rights in _around(hidden, path, everything if access == "write" else _READ):
                _allow(ruleset, part, rights)
    call("syscall", _RESTRICT_SELF, ruleset, 0)

    # A socket file may lead to a service that runs programs unconfined, such as Docker or systemd.
    families = [socket.AF_UNIX] if governs_socket_files else []
    families += [socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK] if plan["network"] else []
    _allow_only_sockets_of(families)


def close_abstract_sockets() -> None:
    """These sockets belong to the network and not to the file tree, so a new tree does not hide them."""
    if (known := version()) >= _SCOPES_SINCE:
        call("syscall", _RESTRICT_SELF, _ruleset(0, known), 0)


def _ruleset(rights: int, known: int) -> int:
    scopes = _SIGNALS_AND_ABSTRACT_SOCKETS if known >= _SCOPES_SINCE else 0
    attributes = struct.pack("3Q", rights, 0, scopes)
    return call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)


def _around(hidden: list[str], path: str, rights: int) -> Iterator[tuple[str, int]]:
    """Landlock only grants. So a folder with something hidden in it is granted entry by entry."""
    inside = [each for each in hidden if is_within(each, path)]
    if not inside:
        yield path, rights
    elif path not in inside:
        yield path, _READ_FOLDER
        with suppress(OSError):
            for name in os.listdir(path):
                yield from _around(inside, os.path.join(path, name), rights)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return
    mode = os.fstat(descriptor).st_mode
    if not stat.S_ISLNK(mode):
        rule = struct.pack("=Qi", rights if stat.S_ISDIR(mode) else rights & _RIGHTS_OF_FILES, descriptor)
        call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    os.close(descriptor)


def _allow_only_sockets_of(families: list[socket.AddressFamily]) -> None:
    """Installs a seccomp filter. A jump skips its first number of steps if true, and its second if not."""
    if os.uname().machine not in _PROCESSORS:
        raise OSError(f"sockets cannot be filtered on {os.uname().machine}")
    processor, socket_call = _PROCESSORS[os.uname().machine]
    load, if_equal, if_at_least, give = 0x20, 0x15, 0x35, 0x06
    call_number, call_processor, first_argument = 0, 4, 16
    allow, refuse = (give, 0, 0, 0x7FFF0000), (give, 0, 0, 0x50000 | errno.EACCES)
    steps = [(load, 0, 0, call_processor), (if_equal, 1, 0, processor), refuse]
    steps += [(load, 0, 0, call_number), (if_at_least, 0, 1, _FIRST_X32_CALL), refuse]
    steps += [(if_equal, 0, 1, _IO_URING_SETUP), refuse]
    steps += [(if_equal, 1, 0, socket_call), allow, (load, 0, 0, first_argument)]
    for family in families:
        steps += [(if_equal, 0, 1, family), allow]
    steps.append(refuse)
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    filter_mode = 2
    prctl(PR_SET_SECCOMP, filter_mode, struct.pack("HP", len(steps), ctypes.addressof(program)))

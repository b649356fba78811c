"""The calls to Linux that Python's standard library lacks. Their constants come from the kernel's headers."""

import ctypes
import os
import struct

PR_SET_PDEATHSIG = 1
PR_SET_SECCOMP = 22
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | str | bytes | None) -> int:
    """Calls a function of the C library, and raises OSError if it fails."""
    result: int = getattr(_libc, function)(*map(_for_c, arguments))
    if result < 0:
        number = ctypes.get_errno()
        paths = [argument for argument in arguments if isinstance(argument, str)]
        raise OSError(number, f"{os.strerror(number)} ({' '.join([function, *paths])})")
    return result


def _for_c(argument: int | str | bytes | None) -> ctypes.c_long | bytes | None:
    if isinstance(argument, int):
        return ctypes.c_long(argument)
    return os.fsencode(argument) if isinstance(argument, str) else argument


def prctl(option: int, value: int, further: bytes | int = 0) -> None:
    call("prctl", option, value, further, 0, 0)


def drop_privileges() -> None:
    """Gives up every capability for good, so that a command run by root is held like any other."""
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    no_capabilities = bytes(24)
    call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), no_capabilities)

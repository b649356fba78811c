"""Confines a command with Linux namespaces: it gets a file tree and a list of processes of its own."""

import os
import socket
import struct
from contextlib import suppress
from fcntl import ioctl

from runs.system.launcher.kernel import call
from runs.system.launcher.plan import DEVICES, Access, Plan, access_to

_NEW_MOUNTS, _NEW_IPC, _NEW_USER = 0x20000, 0x8000000, 0x10000000
_NEW_PIDS, _NEW_NETWORK = 0x20000000, 0x40000000
_READ_ONLY, _NO_SUID, _NO_DEVICES, _NO_EXEC = 1, 2, 4, 8
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE = 442, -100, 0x8000
_SET_INTERFACE_FLAGS, _INTERFACE_UP = 0x8914, 1

_DEVICE_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
    "/dev/ptmx": "pts/ptmx",
}


def enter(network: bool) -> None:
    """Moves this process into new namespaces, as the same user. Its next child is their first process."""
    user, group = os.geteuid(), os.getegid()
    call("unshare", _NEW_USER | _NEW_MOUNTS | _NEW_PIDS | _NEW_IPC | (0 if network else _NEW_NETWORK))
    identity = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in identity.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    if not network:
        # A loopback of its own, so that tests can still start a server and call it.
        with socket.socket() as any_socket:
            ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _INTERFACE_UP))


def give_next_child(pid: int) -> None:
    """Sets the id of the next process. Or every member's `$$` would be 2, and `tmp.$$` would collide."""
    with suppress(OSError), open("/proc/sys/kernel/ns_last_pid", "w") as file:
        file.write(str(pid - 1))


def change_root(plan: Plan, scratch: str) -> None:
    """Builds a file tree that holds only what the plan allows, and makes it this process's root."""
    call("mount", None, "/", None, _RECURSIVE | _PRIVATE, None)
    tree = _Tree(f"{scratch}/root")
    if "/tmp" not in plan["paths"]:
        tree.bind("/tmp", source=f"{scratch}/tmp")
    tree.add_devices()
    # Sorted, so that a folder is there before what lies in it.
    for path, access in sorted(_mounts(plan).items()):
        if access == "hide":
            tree.cover(path)
        else:
            tree.bind(path, read_only=access == "read")
    for alias, path in sorted(plan["aliases"].items()):
        tree.link(alias, path)
    # Read-only, or root could change the kernel's settings through it.
    tree.mount("proc", "/proc", _READ_ONLY | _NO_SUID | _NO_DEVICES | _NO_EXEC)
    tree.seal()
    os.chroot(tree.root)


def _mounts(plan: Plan) -> dict[str, Access]:
    mounts = dict(plan["paths"])
    for path in plan["protected"]:
        if access_to(path, plan["paths"]) == "write":
            mounts[path] = "read"
    # A mount point cannot be renamed. Otherwise a guarded file could be moved away with its folder.
    pinned: dict[str, Access] = {}
    for path in mounts:
        while (path := os.path.dirname(path)) != "/":
            if path not in pinned and access_to(path, mounts) == "write":
                pinned[path] = "write"
    return pinned | mounts


class _Tree:
    def __init__(self, root: str) -> None:
        self.root = root
        os.mkdir(root)
        self.mount("tmpfs", "", options="mode=755")
        self.to_seal = [root]
        self.unreadable_file = f"{root}/.hidden"
        _make_file(self.unreadable_file)

    def mount(self, kind: str, path: str, flags: int = _NO_SUID, options: str | None = None) -> None:
        _make_folders(self.root + path)
        call("mount", kind, self.root + path, kind, flags, options)

    def bind(self, path: str, *, source: str | None = None, read_only: bool = False) -> None:
        source, target = source or path, self.root + path
        if os.path.isdir(source):
            _make_folders(target)
        elif not os.path.lexists(target):
            _make_file(target)
        # By descriptor, so that another member cannot swap in a link between the look and the mount.
        descriptor = os.open(source, os.O_PATH)
        opened = f"/proc/self/fd/{descriptor}"
        if os.readlink(opened) != source:
            raise OSError(f"{source} was moved, or has become a link")
        call("mount", opened, target, None, _BIND | _RECURSIVE, None)
        os.close(descriptor)
        if read_only:
            _make_read_only(target, _AT_RECURSIVE)

    def cover(self, path: str) -> None:
        target = self.root + path
        if os.path.isdir(target):
            self.mount("tmpfs", path, options="mode=111")
            self.to_seal.append(target)
        elif os.path.exists(target):
            self.bind(path, source=self.unreadable_file, read_only=True)

    def link(self, path: str, leads_to: str) -> None:
        """Only where the tree has nothing yet: a folder that was bound brings its own links."""
        target = folder = self.root + path
        while not os.path.lexists(folder):
            folder = os.path.dirname(folder)
        is_ours = os.lstat(folder).st_dev == os.lstat(self.root).st_dev or self._is_in_own_tmp(folder)
        if folder != target and is_ours and os.path.realpath(folder) == folder:
            _make_folders(os.path.dirname(target))
            os.symlink(leads_to, target)

    def _is_in_own_tmp(self, folder: str) -> bool:
        own = os.path.dirname(self.root) + folder.removeprefix(self.root)
        return os.path.exists(own) and os.path.samefile(own, folder)

    def add_devices(self) -> None:
        for device in filter(os.path.exists, DEVICES):
            self.bind(device, read_only=True)
        self.mount("tmpfs", "/dev/shm")
        self.mount("devpts", "/dev/pts", options="newinstance,ptmxmode=666")
        for name, leads_to in _DEVICE_LINKS.items():
            self.link(name, leads_to)

    def seal(self) -> None:
        for target in self.to_seal:
            _make_read_only(target)


def _make_folders(path: str) -> None:
    """They only lead to a mount, so nothing is to be written in them."""
    if not os.path.isdir(path):
        _make_folders(os.path.dirname(path))
        os.mkdir(path, 0o555)


def _make_file(path: str) -> None:
    _make_folders(os.path.dirname(path))
    os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0))


def _make_read_only(target: str, flags: int = 0) -> None:
    attributes = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
    call("syscall", _MOUNT_SETATTR, _AT_FDCWD, target, flags, attributes, len(attributes))

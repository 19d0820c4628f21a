"""A /tmp, a /dev/shm and a loopback of one's own, where Linux allows it. They end with the last process."""

import fcntl
import os
import socket
import struct
from contextlib import suppress

from course_utils.sandbox.libc import call

OWN = ("/tmp", "/dev/shm")
USER = "student"
_NEW_MOUNTS_AND_NETWORK, _NEW_USER = 0x20000 | 0x40000000, 0x10000000
_NO_SUID_OR_DEVICES, _BIND, _ALL_PRIVATE = 2 | 4, 0x1000, 0x4000 | 0x40000
_OPEN_TREE, _MOVE_MOUNT, _MOUNT_SETATTR = 428, 429, 442
_CWD, _RECURSIVE, _EMPTY_PATH, _CLONE, _FROM_DESCRIPTOR, _READ_ONLY = -100, 0x8000, 0x1000, 1, 4, 1
_SET_FLAGS, _UP = 0x8914, 1  # SIOCSIFFLAGS
# What waits in a socket is memory that no process is charged for.
_BUFFERS = {
    "ipv4/tcp_rmem": "4096 65536 131072",
    "ipv4/tcp_wmem": "4096 16384 131072",
    "core/somaxconn": "64",
}


def flags_that_work(readable: list[str]) -> int:
    """Found by trying, since Docker, AppArmor and sysctls each refuse at another step. 0 if none do."""
    for flags in (_NEW_MOUNTS_AND_NETWORK, _NEW_MOUNTS_AND_NETWORK | _NEW_USER):
        if (pid := os.fork()) == 0:
            try:
                enter(flags, os.getcwd(), readable, 2**20)
                for path in readable:
                    os.stat(path)  # a new user loses the privilege to read others' folders
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(pid, 0)[1] == 0:
            return flags
    return 0


def enter(flags: int, scratch: str, readable: list[str], size: int) -> list[str]:
    """Returns the system's files that now have harmless stand-ins."""
    user, group = os.geteuid(), os.getegid()
    call("unshare", flags)
    if flags & _NEW_USER:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            _write(f"/proc/self/{name}", text)
    call("mount", None, b"/", None, _ALL_PRIVATE, None)
    covered = sorted(
        path for path in (*readable, scratch) if path.startswith(tuple(f"{own}/" for own in OWN))
    )
    trees = [(path, os.path.isdir(path), _tree(path, path != scratch)) for path in covered]
    stand_ins = {
        "/etc/hosts": f"127.0.0.1 localhost {socket.gethostname()}\n",
        "/etc/passwd": f"{USER}:x:{user}:{group}::/tmp:/bin/sh\n",
    }
    call("mount", b"tmpfs", b"/dev/shm", b"tmpfs", _NO_SUID_OR_DEVICES, b"size=%d,nr_inodes=9999" % size)
    for path in (*stand_ins, *OWN):  # /dev/shm last, which hides the rest
        own = f"/dev/shm/{os.path.basename(path)}"
        _write(own, stand_ins[path]) if path in stand_ins else os.mkdir(own)
        call("mount", own.encode(), path.encode(), None, _BIND, None)
    for path, is_folder, tree in trees:
        if not os.path.exists(path):
            os.makedirs(path if is_folder else os.path.dirname(path), exist_ok=True)
            if not is_folder:
                _write(path, "")
        call("syscall", _MOVE_MOUNT, tree, b"", _CWD, os.fsencode(path), _FROM_DESCRIPTOR)
        os.close(tree)
    _start_loopback()
    return list(stand_ins)


def _tree(path: str, is_read_only: bool) -> int:
    """A copy of the mounts at `path`. Landlock will allow writing anywhere beneath the new /tmp."""
    tree = call("syscall", _OPEN_TREE, _CWD, os.fsencode(path), _CLONE | _RECURSIVE | os.O_CLOEXEC)
    if is_read_only:
        change = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
        call("syscall", _MOUNT_SETATTR, tree, b"", _EMPTY_PATH | _RECURSIVE, change, len(change))
    return tree


def _start_loopback() -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    for name, text in _BUFFERS.items():
        with suppress(OSError):
            _write(f"/proc/sys/net/{name}", text)


def _write(path: str, text: str) -> None:
    """Each page of Python's that a forked process touches is copied, and text files touch many."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)

"""Locking a freshly forked process in, before any student's code reaches it."""

import ctypes
import os
import resource
import signal
import socket
from contextlib import suppress

from course_utils.sandbox import landlock, namespaces, seccomp, users
from course_utils.sandbox.channel import READY
from course_utils.sandbox.libc import call
from course_utils.sandbox.messages import Locks, Run

_DIE_WITH_PARENT, _NO_NEW_PRIVILEGES = 1, 38
_CAPABILITY_VERSION = 0x20080522
_Buffer = ctypes.c_uint32 * 6  # holds a header, or the effective, permitted and inheritable sets twice over
_READ_SEARCH = 1 << 2  # lets root read a Python that another user owns; Landlock still applies
_OPEN_FILES = 512
_HANDOVER = 600  # the one socket that may pass a descriptor: past that limit, it cannot be made again
_UNTOUCHED = 16  # times the limit on memory may be reserved. The watchdog bounds what is used
_ITS_OWN = [f"/proc/self/{name}" for name in ("cmdline", "maps", "stat", "statm", "status")]


class Confinement:
    """Prepared once, and entered by each child."""

    def __init__(self, locks: Locks):
        self.abi, self.readable = locks.landlock, locks.readable
        self.namespaces = namespaces.flags_that_work(locks.readable) if locks.may_unshare else 0
        self.rules = (
            [*map(landlock.readable, locks.readable), landlock.writable(os.devnull)] if self.abi else []
        )
        self.filter = seccomp.compile_filter(self.abi, bool(self.namespaces), _HANDOVER)
        if not self.abi:
            os.chmod(".", 0o711)  # each user must pass through it to their own folder
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")  # should the machine run out of memory, these processes go first

    def enter(self, run: Run, link: socket.socket) -> tuple[str, ...]:
        """Hands the grader the descriptors that it watches. Returns what else can be written, but scratch."""
        handover = socket.socket(fileno=os.dup2(link.fileno(), _HANDOVER))
        readable = [*run.readable, *_ITS_OWN]
        own = namespaces.OWN if self.namespaces else ()
        if own:  # with room to pass the limit, so that the watchdog sees it passed
            shown = [*self.readable, *run.readable]
            readable += namespaces.enter(self.namespaces, run.folders.root, shown, run.disk + 2**20)
        watched = [os.open(path, os.O_PATH) for path in own[:1]]
        if not self.abi:
            users.become_owner(run.folders.root)
        call("prctl", _DIE_WITH_PARENT, int(signal.SIGKILL), 0, 0, 0)
        call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        _set_ceilings(run)
        if self.abi:
            writable = map(landlock.writable, (run.folders.root, *own))
            landlock.restrict([*self.rules, *map(landlock.readable, readable), *writable], self.abi)
        _drop_capabilities()
        watched.insert(0, seccomp.install(self.filter))
        socket.send_fds(handover, [READY], watched)
        for descriptor in (*watched, handover.detach()):
            os.close(descriptor)
        return own


def _set_ceilings(run: Run) -> None:
    with open("/proc/self/statm", "rb", buffering=0) as sizes:
        in_use = int(sizes.read().split()[0]) * resource.getpagesize()
    for kind, ceiling in (
        (resource.RLIMIT_AS, in_use + _UNTOUCHED * run.memory),
        (resource.RLIMIT_FSIZE, run.disk),
        (resource.RLIMIT_NOFILE, _OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (ceiling if hard == resource.RLIM_INFINITY else min(ceiling, hard),) * 2)


def _drop_capabilities() -> None:
    header, held = _Buffer(_CAPABILITY_VERSION), _Buffer()
    call("capget", header, held)
    kept = held[0] & _READ_SEARCH
    call("capset", header, _Buffer(kept, kept))

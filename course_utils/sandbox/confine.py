"""Locking a freshly forked process in, before any student's code reaches it."""

import ctypes
import os
import resource
import signal
import socket
import struct

from course_utils.sandbox import landlock, seccomp
from course_utils.sandbox.channel import READY
from course_utils.sandbox.libc import call
from course_utils.sandbox.limits import Limits

_DIE_WITH_PARENT, _NO_NEW_PRIVILEGES = 1, 38
_CAPABILITY_VERSION = 0x20080522
_READ_SEARCH = 1 << 2  # lets root read a Python that another user owns; Landlock still applies
_OPEN_FILES = 128
_HANDOVER = 200  # the one socket that may pass a descriptor: past that limit, it cannot be made again


class Confinement:
    """Prepared once, and entered by each child."""

    def __init__(self, readable: list[str], limits: Limits):
        self.abi = landlock.version()
        self.rules = [*map(landlock.readable, readable), landlock.writable(os.devnull)]
        self.filter = seccomp.compile_filter(
            allow_signals=self.abi >= landlock.SCOPES_SIGNALS, handover=_HANDOVER
        )
        with open("/proc/self/statm") as sizes:
            in_use = int(sizes.read().split()[0]) * resource.getpagesize()
        self.ceilings = {
            resource.RLIMIT_AS: in_use + int(limits.memory_mb * 2**20),
            resource.RLIMIT_FSIZE: int(limits.disk_mb * 2**20),
            resource.RLIMIT_NOFILE: _OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }

    def enter(self, scratch: str, link: socket.socket) -> None:
        """Ends by sending the grader the descriptor on which it is asked for leave to start a process."""
        handover = socket.socket(fileno=os.dup2(link.fileno(), _HANDOVER))
        call("prctl", _DIE_WITH_PARENT, int(signal.SIGKILL), 0, 0, 0)
        call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        landlock.restrict([*self.rules, landlock.writable(scratch)], self.abi)
        for kind, ceiling in self.ceilings.items():
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (ceiling if hard == resource.RLIM_INFINITY else min(ceiling, hard),) * 2)
        _drop_capabilities()
        listener = seccomp.install(self.filter)
        socket.send_fds(handover, [READY], [listener])
        os.close(listener)
        handover.close()


def _drop_capabilities() -> None:
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION, 0))
    held = ctypes.create_string_buffer(24)
    call("capget", header, held)
    kept = struct.unpack_from("I", held)[0] & _READ_SEARCH
    call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))

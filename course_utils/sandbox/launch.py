"""Starting students' processes: forked from the nursery on Linux, and from scratch elsewhere."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import psutil

from course_utils.errors import CourseError
from course_utils.sandbox.access import PACKAGE, library_folders, readable_paths, why_not_confinable
from course_utils.sandbox.channel import READY, Broken, Channel
from course_utils.sandbox.limits import Limits

_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")

WARM_SHELL = "from course_utils.sandbox.shell import warm_shell; warm_shell()"  # for `Setup.imports`


class SandboxError(CourseError):
    """The grader's own failure, which must never become a student's zero."""


@dataclass(frozen=True)
class Setup:
    limits: Limits
    confined: bool = True
    imports: tuple[str, ...] = ()  # statements to run once, ahead of every submission
    private: tuple[str, ...] = ()  # folders to keep out of reach, even inside one that is readable


@dataclass(frozen=True)
class Process:
    pid: int
    channel: Channel
    listener: int | None
    kill: Callable[[], None]
    wait: Callable[[], int]


def require_confinement() -> None:
    if reason := why_not_confinable():
        raise SandboxError(
            f"Students' code cannot be confined here: {reason}. To grade all the same, giving that code "
            "your files and network, use `course grade --unconfined`."
        )


class Launcher:
    def __init__(self, setup: Setup):
        if setup.confined:
            require_confinement()
        self.setup = setup
        self._folder = tempfile.TemporaryDirectory(prefix="course-", ignore_cleanup_errors=True)
        self.folder = self._folder.name
        self._nursery: subprocess.Popen[bytes] | None = None
        # Decided here, since a `Setup` may come from another machine, and only a forked process is confined.
        if sys.platform == "linux":
            self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            private = [*setup.private, tempfile.gettempdir(), os.path.expanduser("~")]
            readable = readable_paths(private, setup.limits.readable) if setup.confined else None
            with theirs:
                settings = {"control": theirs.fileno(), "readable": readable, "limits": asdict(setup.limits)}
                self._nursery, _ = self._python(settings, theirs.fileno())
            _close_pipes(self._nursery)

    def close(self) -> None:
        if self._nursery:
            self._control.close()
            self._nursery.wait()
        self._folder.cleanup()

    def start(self, scratch: str) -> Process:
        return self._fork(scratch) if self._nursery else self._spawn(scratch)

    def _python(self, settings: dict[str, Any], *keep: int) -> tuple[subprocess.Popen[bytes], Channel]:
        command = [sys.executable, "-s", "-P", "-c", "from course_utils.sandbox.nursery import main; main()"]
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=self.folder,
            env=_environment(self.folder),
            pass_fds=keep,
            start_new_session=True,
        )
        assert process.stdin and process.stdout and process.stderr
        channel = Channel(process.stdout, process.stdin)
        try:
            channel.send({**settings, "imports": self.setup.imports})
            channel.receive()
        except Broken:
            cause = process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxError(f"The process that runs students' code did not start: {cause}") from None
        return process, channel

    def _spawn(self, scratch: str) -> Process:
        process, channel = self._python({"scratch": scratch})

        def kill() -> None:
            with suppress(psutil.Error):
                for member in psutil.Process(process.pid).children(recursive=True):
                    member.kill()
            process.kill()

        def wait() -> int:
            _close_pipes(process)
            return process.wait()

        return Process(channel.receive()["pid"], channel, None, kill, wait)

    def _fork(self, scratch: str) -> Process:
        ours, theirs = socket.socketpair()
        with theirs:
            pid = self._ask(scratch, theirs.fileno())
        greeting, listeners, _, _ = socket.recv_fds(ours, 1000, 1)
        if greeting != READY:
            self._ask(pid)
            ours.close()
            raise SandboxError(f"Students' code cannot be confined here: {greeting.decode()}")
        stream: Any = ours.makefile("rwb")

        def kill() -> None:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            ours.shutdown(socket.SHUT_RDWR)

        def wait() -> int:
            with suppress(OSError):
                stream.close()
            ours.close()
            return self._ask(pid)

        return Process(pid, Channel(stream, stream), next(iter(listeners), None), kill, wait)

    def _ask(self, request: str | int, *descriptors: int) -> int:
        try:
            socket.send_fds(self._control, [json.dumps(request).encode()], descriptors)
            return int(self._control.recv(100))
        except (OSError, ValueError):
            raise SandboxError("The process that starts students' code has ended.") from None


def _close_pipes(process: subprocess.Popen[bytes]) -> None:
    for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
        with suppress(OSError):
            pipe.close()


def _environment(home: str) -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **dict.fromkeys(_THREADS, "1"),
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join([*library_folders(), str(PACKAGE.parent)]),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "MALLOC_ARENA_MAX": "2",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
    }

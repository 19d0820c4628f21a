"""Students' processes on this machine itself: from a fork server on Linux, and from scratch elsewhere."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from course_utils.sandbox.access import PACKAGE, library_folders, readable_paths
from course_utils.sandbox.backend import Process, SandboxError, Setup
from course_utils.sandbox.channel import READY, Broken, Channel, pack, unpack
from course_utils.sandbox.messages import Fork, Reap, ServeForks, ServeOne, Started

_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")


class Forking:
    def __init__(self, setup: Setup, folder: str):
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        private = [*setup.private, tempfile.gettempdir(), os.path.expanduser("~")]
        readable = readable_paths(private, setup.limits.readable) if setup.confined else None
        with theirs:
            job = ServeForks(setup.imports, theirs.fileno(), readable, setup.limits)
            self._server, _, _ = _python(job, folder, theirs.fileno())
        _close_pipes(self._server)

    def close(self) -> None:
        self._control.close()
        self._server.wait()

    def start(self, scratch: str) -> Process:
        ours, theirs = socket.socketpair()
        with theirs:
            pid = self._ask(Fork(scratch), theirs.fileno())
        greeting, listeners, _, _ = socket.recv_fds(ours, 1000, 1)
        if greeting != READY:
            self._ask(Reap(pid))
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
            return self._ask(Reap(pid))

        return Process(pid, Channel(stream, stream), next(iter(listeners), None), kill, wait)

    def _ask(self, request: Fork | Reap, *descriptors: int) -> int:
        with suppress(OSError):
            socket.send_fds(self._control, [pack(request)], descriptors)
            if answer := self._control.recv(100):
                return unpack(answer, int)
        raise SandboxError("The process that starts students' code has ended.")


class Spawning:
    """Confines nothing."""

    def __init__(self, setup: Setup, folder: str):
        self.setup, self.folder = setup, folder

    def close(self) -> None:
        pass

    def start(self, scratch: str) -> Process:
        process, channel, pid = _python(ServeOne(self.setup.imports, scratch), self.folder)

        def kill() -> None:
            with suppress(psutil.Error):
                for member in psutil.Process(process.pid).children(recursive=True):
                    member.kill()
            process.kill()

        def wait() -> int:
            _close_pipes(process)
            return process.wait()

        return Process(pid, channel, None, kill, wait)


def _python(
    job: ServeForks | ServeOne, folder: str, *keep: int
) -> tuple[subprocess.Popen[bytes], Channel, int]:
    command = [sys.executable, "-s", "-P", "-c", "from course_utils.sandbox.fork_server import main; main()"]
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        command,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        cwd=folder,
        env=_environment(folder),
        pass_fds=keep,
        start_new_session=True,
    )
    assert process.stdin and process.stdout and process.stderr
    channel = Channel(process.stdout, process.stdin)
    try:
        channel.send(job)
        return process, channel, channel.receive(Started).pid
    except Broken:
        cause = process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise SandboxError(f"The process that runs students' code did not start: {cause}") from None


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

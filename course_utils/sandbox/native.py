"""Students' processes on this machine itself: from a fork server on Linux, and from scratch elsewhere."""

import os
import signal
import socket
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from course_utils.sandbox.access import PACKAGE, SYSTEM, readable_paths
from course_utils.sandbox.backend import Process, SandboxError, Setup
from course_utils.sandbox.channel import READY, Broken, Channel, pack, unpack
from course_utils.sandbox.interpreter import interpreter
from course_utils.sandbox.messages import Locks, Reap, Run, ServeForks, ServeOne, Started, Warm
from course_utils.sandbox.meters import each

_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")


class Forking:
    def __init__(self, setup: Setup, folder: str, may_unshare: bool = True, by_users: bool = False):
        """`by_users` is for a container, where it stands in for Landlock."""
        self.setup, self.folder, self.python = setup, folder, interpreter(setup.python)
        self._locks = None
        if by_users:
            self._locks = Locks([], 0, may_unshare=False)
        elif setup.confined:
            from course_utils.sandbox import landlock

            readable = readable_paths([*SYSTEM, *self.python.readable], setup.private)
            self._locks = Locks(sorted(set(readable.values())), landlock.version(), may_unshare)
        self._warmed: dict[str, bool] = {}  # by statement: whether it is safe to fork after
        self._start_server()

    def _start_server(self) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._server, _, _ = _start_python(
                self, ServeForks(theirs.fileno(), self._locks), theirs.fileno()
            )
        _close_pipes(self._server)

    def close(self) -> None:
        self._control.close()
        self._server.wait()

    def warm(self, statements: Iterable[str]) -> None:
        """An import cannot be undone, so after an unsafe one the server starts again, without its package."""
        pending = [statement for statement in statements if statement not in self._warmed]
        while pending:
            statement = pending.pop(0)
            try:
                self._warmed[statement] = bool(self._ask(Warm(statement)))
            except SandboxError:
                self._warmed[statement] = False
            if not self._warmed[statement]:
                self.close()
                os.makedirs(self.folder, mode=0o700, exist_ok=True)  # a server clears up as it ends
                self._start_server()
                safe = [one for one, is_safe in self._warmed.items() if is_safe]
                pending = safe + [one for one in pending if _package(one) != _package(statement)]

    def start(self, run: Run) -> Process:
        ours, theirs = socket.socketpair()
        with theirs:
            pid = self._ask(run, theirs.fileno())
        greeting, descriptors, _, _ = socket.recv_fds(ours, 1000, 2)
        listener, temporary, *_ = *descriptors, None, None
        if greeting != READY:
            self._ask(Reap(pid))
            ours.close()
            raise SandboxError(f"a process could not be confined ({greeting.decode()})")
        channel = Channel.on(ours.fileno())

        def kill() -> None:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            ours.shutdown(socket.SHUT_RDWR)

        def wait() -> int:
            with suppress(OSError):
                channel.writer.close()
            ours.close()
            return self._ask(Reap(pid))

        return Process(pid, channel, listener, kill, wait, temporary)

    def _ask(self, request: Run | Reap | Warm, *descriptors: int) -> int:
        with suppress(OSError):
            socket.send_fds(self._control, [pack(request)], descriptors)
            if answer := self._control.recv(100):
                return unpack(answer, int)
        raise SandboxError("The process that starts students' code has ended.")


class Spawning:
    """Confines nothing."""

    def __init__(self, setup: Setup, folder: str):
        self.setup, self.folder, self.python = setup, folder, interpreter(setup.python)
        self._imports: list[str] = []

    def warm(self, statements: Iterable[str]) -> None:
        self._imports += statements

    def close(self) -> None:
        pass

    def start(self, run: Run) -> Process:
        process, channel, pid = _start_python(self, ServeOne(self._imports, run, os.getpid()))

        def kill() -> None:
            with suppress(psutil.Error):
                each(psutil.Process(process.pid).children(recursive=True), psutil.Process.kill)
            process.kill()

        def wait() -> int:
            _close_pipes(process)
            return process.wait()

        return Process(pid, channel, None, kill, wait)


def _package(statement: str) -> list[str]:
    return statement.replace(".", " ").split()[1:2]


def _start_python(
    backend: Forking | Spawning, job: ServeForks | ServeOne, *keep: int
) -> tuple[subprocess.Popen[bytes], Channel, int]:
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        backend.python.command,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        cwd=backend.folder,
        env=_environment(backend),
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


def _environment(backend: Forking | Spawning) -> dict[str, str]:
    python, home = backend.python, backend.folder
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **dict.fromkeys(_THREADS, "1"),
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home),
        "PATH": os.pathsep.join([str(Path(python.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join([str(PACKAGE / "sandbox" / "startup"), *python.libraries]),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "MALLOC_ARENA_MAX": "2",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "LOKY_MAX_CPU_COUNT": "1",  # for n_jobs=-1: the other cores have work of their own
        **dict.fromkeys(("USER", "LOGNAME", "USERNAME"), "student"),
        **dict(backend.setup.env),
    }

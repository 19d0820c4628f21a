"""A submission's folder, process and watchdog, on the machine that runs its code."""

import os
import signal
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from course_utils.files import write_atomically
from course_utils.sandbox.backend import Meet, Process, SandboxError, Site, Starter
from course_utils.sandbox.channel import MAX_MESSAGE, OUT_OF_MEMORY, Broken, Channel
from course_utils.sandbox.messages import Run
from course_utils.sandbox.scratch import Scratch
from course_utils.sandbox.usage import Usage
from course_utils.sandbox.watchdog import Stopped, Task, Watchdog, out_of_memory

T = TypeVar("T")

_FULL = 2**20  # bytes free on the machine's disk, below which a write may have failed unnoticed
_NO_MEMORY = "The machine ran out of memory. Use fewer --workers, or give the container engine more."


class Local:
    """The backend whose rooms are on this machine."""

    def __init__(self, starter: Callable[[str], Starter]):
        self._folder = tempfile.TemporaryDirectory(prefix="course-", ignore_cleanup_errors=True)
        self.folder = os.path.realpath(self._folder.name)
        self.starter = starter(self.folder)

    def open(self, site: Site, usage: Usage, meet: Meet) -> "LocalRoom":
        return LocalRoom(self, site, usage, meet)

    def put(self, name: str, content: bytes) -> str:
        write_atomically(path := Path(self.folder, ".put", name), content)
        return str(path)

    def warm(self, statements: Iterable[str]) -> None:
        self.starter.warm(statements)

    def close(self) -> None:
        self.starter.close()
        self._folder.cleanup()


class LocalRoom:
    def __init__(self, backend: Local, site: Site, usage: Usage, meet: Meet):
        self.backend, self.site, self.usage, self.meet = backend, site, usage, meet
        self.scratch: Scratch | None = None
        self._running: tuple[Process, Watchdog] | None = None
        self._task: Task | None = None
        self._kills = 0  # for want of memory, on the whole machine, when its process started

    def begin(self, seconds: float) -> None:
        self._set(Task(seconds))

    def end(self) -> None:
        spent = self._task.spent if self._task else 0
        self._set(None)
        self.usage.seconds += spent
        self.usage.longest_seconds = max(self.usage.longest_seconds, spent)
        if self.scratch:
            self.scratch.require_room(_FULL)

    def _set(self, task: Task | None) -> None:
        self._task = task
        if self._running:
            self._running[1].task = task

    def write(self, body: bytes) -> None:
        self._await(Channel.write, body)

    def read(self) -> bytes:
        return self._await(Channel.read, MAX_MESSAGE)

    def _await(self, action: Callable[[Channel, Any], T], argument: Any) -> T:
        process, watchdog = self.started()
        watchdog.is_awaited = True
        try:
            return action(process.channel, argument)
        except Broken:
            if not watchdog.stopped and _kills_for_memory() > self._kills:
                raise SandboxError(_NO_MEMORY) from None
            raise
        finally:
            watchdog.is_awaited = False

    def real(self, path: str) -> str:
        assert self.scratch
        return self.scratch.real(path)

    def look(self) -> None:
        if self._running:
            self._running[1].look()

    def require_room(self) -> None:
        assert self.scratch
        self.scratch.require_room(self.site.limits.disk_mb * 2**20 - self.scratch.written().bytes)

    def stop(self) -> Stopped | None:
        if self._running is None:
            return None
        (process, watchdog), self._running = self._running, None
        watchdog.end()
        status = process.wait()
        if watchdog.failure:
            raise SandboxError(f"Watching a student's process failed: {watchdog.failure!r}")
        stopped = out_of_memory(self.site.limits) if status == OUT_OF_MEMORY else watchdog.stopped
        if stopped and stopped.cause:
            self.meet(stopped.cause)
            if stopped.cause.kind == "disk":
                self.clear()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return stopped or Stopped(f"it ended the Python process that was running it ({how})")

    def clear(self) -> None:
        if self.scratch:
            self.scratch.remove()
            self.scratch = None

    def close(self) -> None:
        self.clear()

    def started(self) -> tuple[Process, Watchdog]:
        if self._running is None:
            site, limits, self._kills = self.site, self.site.limits, _kills_for_memory()
            scratch = self.scratch = self.scratch or Scratch(self.backend.folder, site)
            sizes = int(limits.memory_mb * 2**20), int(limits.disk_mb * 2**20)
            process = self.backend.starter.start(Run(scratch.folders, sorted(site.readable.values()), *sizes))
            self._running = process, Watchdog(process, scratch, limits, self.usage, self.meet)
            self._set(self._task)
        return self._running


def _kills_for_memory() -> int:
    """Linux ends students' processes first, and that must not be taken for a crash of their own."""
    with suppress(OSError, IndexError):
        return int(Path("/proc/vmstat").read_bytes().partition(b"\noom_kill ")[2].split(None, 1)[0])
    return 0

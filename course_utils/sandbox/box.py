"""One submission's sandbox: a scratch folder, and a process in it that is replaced whenever it is lost."""

import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from course_utils.sandbox.access import readable_paths
from course_utils.sandbox.backend import Process, SandboxError
from course_utils.sandbox.channel import OUT_OF_MEMORY, Broken, Channel
from course_utils.sandbox.launch import Launcher
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.messages import Message, Noticed, Run
from course_utils.sandbox.scratch import Scratch
from course_utils.sandbox.tally import Tally
from course_utils.sandbox.usage import Cause, Usage
from course_utils.sandbox.watchdog import Stopped, Task, Watchdog, out_of_memory

T = TypeVar("T")
_FULL = 2**20  # bytes free on the machine's disk, below which a write may have failed unnoticed


class Box:
    def __init__(
        self,
        launcher: Launcher,
        files: Mapping[str, bytes],
        is_shared: bool = False,
        place: str | Path = "/work",
        limits: Limits | None = None,
    ):
        """It seems to run in `place`. One that `is_shared` serves many, so its total time has no limit."""
        self.is_shared, self.place = is_shared, str(place)
        self.launcher, self.files, self.limits = launcher, files, limits or launcher.setup.limits
        self.generation = 0  # goes up each time the process, and all that it had loaded, is lost
        self._readable = readable_paths(self.limits.readable, launcher.setup.private)
        self._scratch: Scratch | None = None
        self._running: tuple[Process, Watchdog] | None = None
        self._task: Task | None = None
        self._tally = Tally(self._readable)

    def __enter__(self) -> "Box":
        return self

    def __exit__(self, *_error: object) -> None:
        self.reset()

    def reset(self) -> None:
        """Leave nothing by which the next process could know what this one has seen."""
        self.stop()
        self._clear_scratch()

    @property
    def is_running(self) -> bool:
        return self._running is not None

    @property
    def is_out_of_time(self) -> bool:
        return not self.is_shared and self._tally.usage.seconds > self.limits.submission_seconds

    @contextmanager
    def timed(self, seconds: float) -> Iterator[None]:
        """Allow `seconds` for all that is asked within."""
        task = Task(seconds)
        self._set(task)
        try:
            yield
        finally:
            self._set(None)
            usage = self._tally.usage
            usage.seconds += task.spent
            usage.longest_seconds = max(usage.longest_seconds, task.spent)
        if self._scratch:
            self._scratch.require_room(_FULL)

    def _set(self, task: Task | None) -> None:
        self._task = task
        if self._running:
            self._running[1].task = task

    def send(self, message: Message) -> None:
        if self.is_out_of_time:
            raise Stopped(f"the notebook had used up its time limit of {self.limits.submission_seconds:g} s")
        self._wait_on(lambda channel: channel.send(message))

    def receive(self, kind: Any) -> Any:
        """The next message. One that is not of the type or union `kind` ends the process."""
        while True:
            message = self._wait_on(lambda channel: channel.receive(kind | Noticed, trusted=False))
            if not isinstance(message, Noticed):
                return message
            assert self._scratch
            self._tally.take_in(message, self._scratch)
            if any(cause.kind == "disk" for cause in message.causes):  # whose doing is that?
                self._scratch.require_room(self.limits.disk_mb * 2**20 - self._scratch.written().bytes)

    def take_causes(self) -> list[Cause]:
        """What it has run into since the last call, that stock nbgrader would have allowed."""
        return self._tally.take_causes()

    def usage(self) -> Usage:
        if self._running:
            self._running[1].look()
        return replace(self._tally.usage, modules=tuple(self._tally.modules), paths=tuple(self._tally.paths))

    def _wait_on(self, action: Callable[[Channel], T]) -> T:
        process, watchdog = self._started()
        watchdog.is_awaited = True
        try:
            return action(process.channel)
        except Broken as error:
            self.fail(str(error))
        finally:
            watchdog.is_awaited = False

    def ask(self, message: Message, kind: type[T]) -> T:
        self.send(message)
        return self.receive(kind)

    def fail(self, reason: str) -> NoReturn:
        ending = self.stop()
        raise Stopped(reason) if reason and not (ending and ending.cause) else ending or Stopped(reason)

    def stop(self) -> Stopped | None:
        """End the process and all that it started. Returns what had become of it."""
        if self._running is None:
            return None
        (process, watchdog), self._running = self._running, None
        self.generation += 1
        watchdog.end()
        status = process.wait()
        if watchdog.failure:
            raise SandboxError(f"Watching a student's process failed: {watchdog.failure!r}")
        stopped = out_of_memory(self.limits) if status == OUT_OF_MEMORY else watchdog.stopped
        if stopped and stopped.cause:
            self._tally.meet(stopped.cause)
            if stopped.cause.kind == "disk":
                self._clear_scratch()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return stopped or Stopped(f"it ended the Python process that was running it ({how})")

    def _started(self) -> tuple[Process, Watchdog]:
        if self._running is None:
            limits, tally = self.limits, self._tally
            scratch = self._scratch or Scratch(self.launcher.folder, self.place, self.files, self._readable)
            self._scratch = scratch
            sizes = int(limits.memory_mb * 2**20), int(limits.disk_mb * 2**20)
            process = self.launcher.start(Run(scratch.folders, sorted(self._readable.values()), *sizes))
            self._running = process, Watchdog(process, scratch, limits, tally.usage, tally.meet)
            self._set(self._task)
        return self._running

    def _clear_scratch(self) -> None:
        if self._scratch:
            self._scratch.remove()
            self._scratch = None

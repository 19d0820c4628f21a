"""One submission's sandbox: a scratch folder, and a process in it that is replaced whenever it is lost."""

import signal
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from course_utils.sandbox.backend import Process, SandboxError
from course_utils.sandbox.channel import OUT_OF_MEMORY, Broken, Channel
from course_utils.sandbox.launch import Launcher
from course_utils.sandbox.messages import Message
from course_utils.sandbox.watchdog import Task, Watchdog, out_of_memory

T = TypeVar("T")


class Stopped(Exception):
    """The student's process crashed or went past a limit. The text completes "It failed because ..."."""


class Box:
    def __init__(self, launcher: Launcher, files: Mapping[str, bytes], is_shared: bool = False):
        """A box that `is_shared` serves many submissions, so it has no limit on its total time."""
        self.is_shared = is_shared
        self.launcher, self.files, self.limits = launcher, files, launcher.setup.limits
        self.generation = 0  # goes up each time the process, and all that it had loaded, is lost
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._running: tuple[Process, Watchdog] | None = None
        self._task: Task | None = None
        self._spent = 0.0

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
        return not self.is_shared and self._spent > self.limits.submission_seconds

    @contextmanager
    def timed(self, seconds: float) -> Iterator[None]:
        """Allow `seconds` for all that is asked within."""
        task = Task(seconds)
        self._set(task)
        try:
            yield
        finally:
            self._set(None)
            self._spent += task.spent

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
        return self._wait_on(lambda channel: channel.receive(kind, trusted=False))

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
        raise Stopped(reason or ending)

    def stop(self) -> str:
        """End the process and all that it started. Returns what had become of it."""
        if self._running is None:
            return ""
        (process, watchdog), self._running = self._running, None
        self.generation += 1
        watchdog.end()
        status = process.wait()
        if watchdog.failure:
            raise SandboxError(f"Watching a student's process failed: {watchdog.failure!r}")
        if watchdog.is_full:
            self._clear_scratch()
        if status == OUT_OF_MEMORY:
            return out_of_memory(self.limits)
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return watchdog.reason or f"it ended the Python process that was running it ({cause})"

    def _started(self) -> tuple[Process, Watchdog]:
        if self._running is None:
            scratch = self._folder()
            process = self.launcher.start(scratch)
            given = sum(map(len, self.files.values()))
            watchdog = Watchdog(process.pid, scratch, given, self.limits, process.listener, process.kill)
            self._running = process, watchdog
            self._set(self._task)
        return self._running

    def _folder(self) -> str:
        if self._scratch is None:
            self._scratch = tempfile.TemporaryDirectory(dir=self.launcher.folder, ignore_cleanup_errors=True)
            for name, content in self.files.items():
                path = Path(self._scratch.name, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        return self._scratch.name

    def _clear_scratch(self) -> None:
        if self._scratch:
            self._scratch.cleanup()
            self._scratch = None

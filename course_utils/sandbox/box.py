"""One submission's sandbox: a scratch folder, and a process in it that is replaced whenever it is lost."""

import signal
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from course_utils.sandbox.channel import Broken
from course_utils.sandbox.launch import Launcher, Process, SandboxError
from course_utils.sandbox.watchdog import Watchdog


class Stopped(Exception):
    """The student's process crashed or went past a limit. The text completes "It failed because ..."."""


class Box:
    def __init__(self, launcher: Launcher, files: Mapping[str, bytes]):
        self.launcher, self.files, self.limits = launcher, files, launcher.setup.limits
        self.generation = 0  # goes up each time the process, and all that it had loaded, is lost
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._running: tuple[Process, Watchdog] | None = None
        self._seconds: float | None = None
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
        return self._spent > self.limits.submission_seconds

    @contextmanager
    def timed(self, seconds: float) -> Iterator[None]:
        """Allow `seconds` for all that is asked within."""
        start = time.monotonic()
        self._allow(seconds)
        try:
            yield
        finally:
            self._allow(None)
            self._spent += min(time.monotonic() - start, seconds)

    def _allow(self, seconds: float | None) -> None:
        self._seconds = seconds
        if self._running:
            self._running[1].allow(seconds)

    def send(self, message: dict[str, Any]) -> None:
        if self.is_out_of_time:
            raise Stopped(f"the notebook had used up its time limit of {self.limits.submission_seconds:g} s")
        try:
            self._process().channel.send(message)
        except Broken as error:
            self.fail(str(error))

    def receive(self) -> dict[str, Any]:
        try:
            return self._process().channel.receive()
        except Broken as error:
            self.fail(str(error))

    def reply_in(self, message: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(reply := message.get("reply"), dict):
            self.fail("it sent the grader something that is not a result")
        return reply

    def ask(self, **message: Any) -> dict[str, Any]:
        self.send(message)
        return self.reply_in(self.receive())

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
        if "disk" in watchdog.reason:
            self._clear_scratch()
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return watchdog.reason or f"it ended the Python process that was running it ({cause})"

    def _process(self) -> Process:
        if self._running is None:
            scratch = self._folder()
            process = self.launcher.start(scratch)
            given = sum(map(len, self.files.values()))
            watchdog = Watchdog(process.pid, scratch, given, self.limits, process.listener, process.kill)
            self._running = process, watchdog
            self._allow(self._seconds)
        return self._running[0]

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

"""One submission's sandbox: a scratch folder, and a process in it that is replaced whenever it is lost."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from course_utils.sandbox.access import readable_paths
from course_utils.sandbox.backend import Room, Site
from course_utils.sandbox.channel import Broken, decode, encode
from course_utils.sandbox.launch import Launcher
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.messages import Message, Noticed
from course_utils.sandbox.tally import Tally
from course_utils.sandbox.usage import Cause, Usage
from course_utils.sandbox.watchdog import Stopped

T = TypeVar("T")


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
        self.is_running = False
        self._tally = Tally(self._readable)

    @cached_property
    def _room(self) -> Room:
        site = Site(dict(self.files), self.place, os.path.expanduser("~"), self._readable, self.limits)
        return self.launcher.backend.open(site, self._tally.usage, self._tally.meet)

    def __enter__(self) -> "Box":
        return self

    def __exit__(self, *_error: object) -> None:
        self.stop()
        self._room.close()
        del self._room

    def reset(self) -> None:
        """Leave nothing by which the next process could know what this one has seen."""
        self.stop()
        self._room.clear()

    @property
    def is_out_of_time(self) -> bool:
        return not self.is_shared and self._tally.usage.seconds > self.limits.submission_seconds

    @contextmanager
    def timed(self, seconds: float) -> Iterator[None]:
        """Allow `seconds` for all that is asked within."""
        self._room.begin(seconds)
        try:
            yield
        finally:
            self._room.end()

    def send(self, message: Message) -> None:
        if self.is_out_of_time:
            raise Stopped(f"the notebook had used up its time limit of {self.limits.submission_seconds:g} s")
        self.is_running = True
        try:
            self._room.write(encode(message))
        except Broken as error:
            self.fail(str(error))

    def receive(self, kind: Any) -> Any:
        """The next message. One that is not of the type or union `kind` ends the process."""
        self.is_running = True
        while True:
            try:
                message = decode(self._room.read(), kind | Noticed)
            except Broken as error:
                self.fail(str(error))
            if not isinstance(message, Noticed):
                return message
            self._tally.take_in(message, self._room.real)
            if any(cause.kind == "disk" for cause in message.causes):  # whose doing is that?
                self._room.require_room()

    def take_causes(self) -> list[Cause]:
        """What it has run into since the last call, that stock nbgrader would have allowed."""
        return self._tally.take_causes()

    def usage(self) -> Usage:
        if self.is_running:
            self._room.look()
        return replace(self._tally.usage, modules=tuple(self._tally.modules), paths=tuple(self._tally.paths))

    def ask(self, message: Message, kind: type[T]) -> T:
        self.send(message)
        return self.receive(kind)

    def fail(self, reason: str) -> NoReturn:
        ending = self.stop()
        raise Stopped(reason) if reason and not (ending and ending.cause) else ending or Stopped(reason)

    def stop(self) -> Stopped | None:
        """End the process and all that it started. Returns what had become of it."""
        if not self.is_running:
            return None
        self.is_running = False
        self.generation += 1
        return self._room.stop()

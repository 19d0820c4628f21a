"""What a way of running students' code must provide. Each machine chooses its own, in `launch`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from course_utils.errors import CourseError
from course_utils.sandbox.channel import Channel
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.messages import Run


class SandboxError(CourseError):
    """The grader's own failure, which must never become a student's zero."""


@dataclass(frozen=True)
class Setup:
    limits: Limits
    confined: bool = True
    imports: tuple[str, ...] = ()  # statements to run once, ahead of every submission
    private: tuple[str, ...] = ()  # folders to keep out of reach, even inside one that is readable
    python: str | None = None  # a kernel's interpreter, in place of the grader's
    env: tuple[tuple[str, str], ...] = ()  # and its environment variables


@dataclass(frozen=True)
class Process:
    pid: int
    channel: Channel
    listener: int | None  # where seccomp asks for the grader's leave
    kill: Callable[[], None]  # it, and all that it started
    wait: Callable[[], int]
    temporary: int | None = None  # its own /tmp, open, if that is a file system of its own


class Backend(Protocol):
    def start(self, run: Run) -> Process:
        """A process that has run nobody's code, serving `child.run`."""

    def warm(self, statements: Iterable[str]) -> None:
        """Run these ahead of every later process, as far as that is safe. None may be running."""

    def close(self) -> None: ...

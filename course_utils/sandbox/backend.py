"""What a way of running students' code must provide. Each machine chooses its own, in `launch`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from course_utils.errors import CourseError
from course_utils.sandbox.channel import Channel
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.messages import Run
from course_utils.sandbox.usage import Cause, Usage

if TYPE_CHECKING:
    from course_utils.sandbox.watchdog import Stopped

Meet = Callable[[Cause], None]


class SandboxError(CourseError):
    """The grader's own failure, which must never become a student's zero."""


class CannotConfine(SandboxError):
    """It would be the same for every student, so the run stops."""


@dataclass(frozen=True)
class Image:
    engine: str  # the program
    tag: str


@dataclass(frozen=True)
class Setup:
    limits: Limits
    confined: bool = True
    imports: tuple[str, ...] = ()  # statements to run once, ahead of every submission
    private: tuple[str, ...] = ()  # folders to keep out of reach, even inside one that is readable
    python: str | None = None  # a kernel's interpreter, in place of the grader's
    env: tuple[tuple[str, str], ...] = ()  # and its environment variables
    requirements: str = ""  # for a container: the course's list of packages,
    source: str = ""  # its assignments, which may import others,
    image: Image | None = None  # and what was built from those, once that is known


@dataclass(frozen=True)
class Site:
    """What a submission finds around it."""

    files: dict[str, bytes]
    place: str  # the folder that it seems to run in
    home: str
    readable: dict[str, str]  # each name with its real path
    limits: Limits


@dataclass(frozen=True)
class Process:
    pid: int
    channel: Channel
    listener: int | None  # where seccomp asks for the grader's leave
    kill: Callable[[], None]  # it, and all that it started
    wait: Callable[[], int]
    temporary: int | None = None  # its own /tmp, open, if that is a file system of its own


class Starter(Protocol):
    def start(self, run: Run) -> Process:
        """A process that has run nobody's code, serving `child.run`."""

    def warm(self, statements: Iterable[str]) -> None:
        """Run these ahead of every later process, as far as that is safe. None may be running."""

    def close(self) -> None: ...


class Room(Protocol):
    """One submission's folder and process, wherever they are. Both are made when first written to."""

    def begin(self, seconds: float) -> None:
        """Allow this long for all that is asked until `end`."""

    def end(self) -> None: ...

    def write(self, body: bytes) -> None: ...

    def read(self) -> bytes:
        """The next message, of bounded size. Raises `Broken` if there is none."""

    def real(self, path: str) -> str:
        """What a path that the student's process names stands for on the grader's machine."""

    def look(self) -> None:
        """Bring its usage up to date."""

    def require_room(self) -> None:
        """Raise if the disk could not have held all that it is allowed to write."""

    def stop(self) -> "Stopped | None":
        """End the process and all that it started. Returns what had become of it."""

    def clear(self) -> None:
        """Remove the folder, once the process has been stopped."""

    def close(self) -> None:
        """Clear it for good."""


class Backend(Protocol):
    def open(self, site: Site, usage: Usage, meet: Meet) -> Room:
        """The room keeps `usage` up to date, and tells `meet` of each thing that it refuses."""

    def put(self, name: str, content: bytes) -> str:
        """Lay a file where the statements of `warm` can read it. Returns its path there."""

    def warm(self, statements: Iterable[str]) -> None: ...

    def close(self) -> None: ...

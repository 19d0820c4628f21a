"""What the grader and its agent in the container say to each other. Each order is a method of `Room`."""

from course_utils.sandbox.backend import Site
from course_utils.sandbox.messages import Message
from course_utils.sandbox.usage import Cause, Usage

DATA = "/data"  # where the copies of readable folders lie


class Start(Message):
    env: tuple[tuple[str, str], ...]


class WarmUp(Message):
    statements: list[str]


class Copy(Message):
    """Of readable data: a folder, a link, or the next part of a file."""

    path: str
    content: bytes | None = None
    link: str | None = None


class ForRoom(Message):
    room: int


class Open(ForRoom):
    site: Site
    usage: Usage


class Begin(ForRoom):
    seconds: float


class Write(ForRoom):
    body: bytes


class Clear(ForRoom):
    pass


class Close(ForRoom):
    pass


class End(ForRoom):
    pass


class Read(ForRoom):
    pass


class Look(ForRoom):
    pass


class RequireRoom(ForRoom):
    pass


class Stop(ForRoom):
    pass


class Report(Message):
    usage: Usage
    causes: list[Cause]
    root: str  # of its scratch folder
    body: bytes | None = None  # what was read
    reason: str | None = None  # why there was nothing to read, or why it stopped
    cause: Cause | None = None


# A round trip to a virtual machine is slow, so only these wait for a report.
Question = End | Read | Look | RequireRoom | Stop
Order = Open | Begin | Write | Clear | Close | Question

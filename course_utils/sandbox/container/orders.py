"""What the grader and its agent in the container say to each other. Each order is a method of `Room`."""

from base64 import b64decode, b64encode

from course_utils.sandbox.backend import Site
from course_utils.sandbox.channel import Broken, Channel
from course_utils.sandbox.messages import Message
from course_utils.sandbox.usage import Cause, Usage

DATA = "/data"  # where the copies of readable folders lie


class Lines(Channel):
    """A line of base64 for each message. Podman acts on control keys in its input, even with no terminal."""

    def write(self, body: bytes) -> None:
        self.queue(body, is_last=True)

    def queue(self, body: bytes, is_last: bool = False) -> None:
        try:
            self.writer.write(b64encode(body) + b"\n")
            if is_last:
                self.writer.flush()
        except (OSError, ValueError) as error:
            raise Broken from error

    def read(self, limit: int | None) -> bytes:
        try:
            return b64decode(self.reader.readline())
        except (OSError, ValueError) as error:
            raise Broken from error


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

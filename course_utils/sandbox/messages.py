"""All that is said on the pipe to a student's process. A `Plain` is the judge's, and is only carried."""

from typing import Any

from msgspec import Struct

from course_utils.sandbox.usage import Cause

Plain = dict[str, Any]


class Message(Struct, tag=True, array_like=True):
    pass


class RunCell(Message):
    source: str
    budget: int  # characters of output to keep
    is_given: bool = False  # whether the instructor wrote it


class CellRan(Message):
    outputs: list[Plain]


class Load(Message):
    """Run `statements` afresh, and keep the function `name` under `key`."""

    key: str
    name: str
    statements: list[tuple[int, str]]  # each one's line in its cell, and its text
    uses: dict[str, str | None]  # each earlier function's key, or None for a stand-in
    narrate: bool  # whether to send `Reached` before each statement
    starts: tuple[int, ...] = ()  # the statements that begin a cell


class Reached(Message):
    statement: int


class Loaded(Message):
    is_defined: bool
    errors: list[tuple[int, str]]  # by statement


class ListVariables(Message):
    key: str
    assigned: list[str]


class Variables(Message):
    names: list[str]


class Invoke(Message):
    """Each request gets a `Reply` of its own, so those before a crash are kept."""

    key: str
    requests: list[Plain]


class Borrow(Message):
    """A call from one sandbox to a function in the other: a stand-in by name, or a lent one by number."""

    target: str | int
    request: Plain


class Reply(Message):
    """To `Invoke` or `Borrow`."""

    reply: Plain


class Noticed(Message):
    """Sent ahead of any other message, when there is something to tell."""

    causes: list[Cause]
    modules: list[str]
    read: list[str]  # paths outside its folder, as it sees them
    unread: list[str]
    unwritten: list[str]


class Trespass(Message):
    """Try what confinement must refuse."""

    shown: str  # a file that may only be read
    secret: str
    port: int
    socket: str  # an abstract Unix socket's name


class Trespassed(Message):
    faults: list[str]


ToChild = RunCell | Load | ListVariables | Invoke | Borrow | Reply | Trespass


class Folders(Struct):
    """This and the rest pass before any student's code has run."""

    root: str  # of the scratch folder, which holds the others
    work: str
    home: str
    temporary: str


class Run(Message):
    """Start a student's process."""

    folders: Folders
    readable: list[str]  # besides Python and the system
    memory: int  # bytes
    disk: int


class Locks(Struct):
    readable: list[str]
    landlock: int  # its version; 0 in a container, where each submission is a user of its own
    may_unshare: bool


class ServeOne(Message):
    imports: list[str]
    run: Run
    grader: int  # its process id


class ServeForks(Message):
    control: int  # the descriptor on which `Run`, `Reap` and `Warm` come
    locks: Locks | None  # None if unconfined


class Started(Message):
    pid: int  # on Windows, what the grader started is only a launcher


class Reap(Message):
    pid: int


class Warm(Message):
    statement: str

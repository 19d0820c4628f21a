"""All that is said on the pipe to a student's process. A `Plain` is the judge's, and is only carried."""

from typing import Any

from msgspec import Struct

from course_utils.sandbox.limits import Limits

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
    key: str
    request: Plain


class Borrow(Message):
    """A call from one sandbox to a function in the other: a stand-in by name, or a lent one by number."""

    target: str | int
    request: Plain


class Reply(Message):
    """To `Invoke` or `Borrow`."""

    reply: Plain


ToChild = RunCell | Load | ListVariables | Invoke | Borrow | Reply


class ServeOne(Message):
    """This and the rest pass before any student's code has run."""

    imports: tuple[str, ...]
    scratch: str


class ServeForks(Message):
    imports: tuple[str, ...]
    control: int  # the descriptor on which `Fork` and `Reap` come
    readable: list[str] | None  # None if unconfined
    limits: Limits


class Started(Message):
    pid: int  # on Windows, what the grader started is only a launcher


class Fork(Message):
    scratch: str


class Reap(Message):
    pid: int

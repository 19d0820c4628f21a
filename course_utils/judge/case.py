"""One trial of an answer: a call with its arguments, or a sequence of calls."""

import ast
import textwrap
from collections.abc import Sequence
from typing import Any

from course_utils.judge.wire import Expr, decode, encode

Error = type[BaseException] | str


class Case:
    """docs/authoring.md describes the options."""

    raises = ""  # the name of the exception that is expected
    hidden = False
    typed: Sequence[str] = ()
    part = ""  # this and the next belong to `Calls`
    raising: Sequence[str] = ()

    def __init__(
        self,
        *args: Any,
        kwargs: dict[str, Any] | None = None,
        raises: Error | None = None,
        typed: Sequence[str] | None = None,
        note: str = "",
        aspect: str = "",
        hidden: bool = False,
        given: dict[str, Any] | None = None,
    ):
        if not all(isinstance(words, str) for words in (note, aspect, *(kwargs or {}), *(given or {}))):
            raise TypeError("note, aspect and the names in kwargs and given are strings")
        self.note, self.aspect = note, aspect
        if raises:
            self.raises = _name_of(raises)
            self.aspect = aspect or f"raising {self.raises}"  # or raising on every input would earn a share
        if hidden:
            self.hidden = True
        if isinstance(typed, str):
            raise TypeError("typed is a list, with a string for each call of input()")
        if typed is not None:
            self.typed = list(map(str, typed))
            given = {"input": Expr(f"typing({self.typed!r})"), **(given or {})}
        self.request: dict[str, Any] = {
            "args": [encode(arg) for arg in args],
            "kwargs": {name: encode(value) for name, value in (kwargs or {}).items()},
            "given": {name: encode(value) for name, value in (given or {}).items()},
        }

    @property
    def args(self) -> list[Any]:
        """A fresh copy each time."""
        return decode(self.request["args"])

    @property
    def kwargs(self) -> dict[str, Any]:
        return {name: decode(plain) for name, plain in self.request["kwargs"].items()}

    @property
    def steps(self) -> list[str]:
        return self.request.get("steps", [])


class Calls(Case):
    """Lines of Python that are run in order. A pair is a line and the exception that it should raise."""

    def __init__(self, *steps: str | tuple[str, Error], part: str = "the calls", **options: Any):
        if unknown := options.keys() - {"typed", "note", "aspect", "hidden", "given"}:
            raise TypeError(f"Calls has no option {min(unknown)!r}")
        super().__init__(**options)
        pairs = [step if isinstance(step, tuple) else (step, "") for step in steps]
        if not pairs or not all(len(pair) == 2 and isinstance(pair[0], str) for pair in pairs):
            raise TypeError("each step of Calls is a line of Python in quotes, or (line, exception)")
        self.request["steps"] = [textwrap.dedent(line).strip() for line, _ in pairs]
        self.part, self.raising = part, [_name_of(error) if error else "" for _, error in pairs]
        for line in self.steps:
            if len(ast.parse(line).body) != 1:
                raise ValueError(f"give Calls one statement in each step, not {line!r}")


def _name_of(error: Any) -> str:
    if isinstance(error, type) and issubclass(error, BaseException):
        return error.__name__
    if isinstance(error, str) and error.isidentifier():
        return error
    raise TypeError("an expected exception is a class, such as ValueError, or the name of one in quotes")

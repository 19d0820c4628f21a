"""`Exercise`: how an author declares one function's cases, mistakes, other right answers and hints."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from course_utils.errors import CourseError
from course_utils.judge.diagnose import BUILT_IN
from course_utils.judge.suite import Case

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Answer:
    """A right or wrong way to write the function: whole source, or edits to the solution's."""

    label: str
    where: str  # file:line of its declaration
    source: str = ""
    edits: tuple[tuple[str, str], ...] = ()

    def code(self, solution: str) -> str:
        if self.source:
            return self.source
        for old, new in self.edits:
            if (count := solution.count(old)) != 1:
                raise CourseError(f"{self.where}: {old!r} occurs {count} times in the solution, not once.")
            solution = solution.replace(old, new)
        return solution


class Exercise:
    """docs/authoring.md describes each option."""

    def __init__(
        self,
        name: str,
        *,
        hints: Sequence[str],
        outputs: Sequence[str] = (),
        rtol: float = 1e-4,
        atol: float = 1e-6,
        in_place: bool = False,
    ):
        self.where = _caller()
        if isinstance(hints, str) or isinstance(outputs, str):
            raise CourseError(f"{self.where}: hints and outputs are lists of strings.")
        self.name, self.hints, self.outputs = name, tuple(hints), tuple(outputs)
        self.rtol, self.atol, self.in_place = rtol, atol, in_place
        self.draw: Callable[[np.random.Generator], Iterable[Case]] | None = None
        self.solution: Callable[..., Any] | None = None
        self.probe_source = ""
        self.messages: dict[str, str] = {}
        self.wrong_answers: list[Answer] = []
        self.right_answers: list[Answer] = []

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.solution is None:
            raise CourseError(f"{_caller()}: {self.name} can be called only while cases are being drawn.")
        return self.solution(*args, **kwargs)

    def cases(self, draw: Function) -> Function:
        self.draw = draw
        return draw

    def probe(self, function: Function) -> Function:
        self.probe_source = _source_as(function, "probe")
        return function

    def right(self, function: Function) -> Function:
        self.right_answers.append(Answer(function.__name__, _caller(), _source_as(function, self.name)))
        return function

    def mistake(self, name: str, message: str | None, *edits: tuple[str, str]) -> None:
        where = _caller()
        if not edits or not all(isinstance(edit, tuple) and len(edit) == 2 for edit in edits):
            raise CourseError(f"{where}: a mistake takes a name, a message, and pairs (old text, new text).")
        self._add(Answer(name, where, edits=edits), message)

    def wrong(self, name: str, message: str | None) -> Callable[[Function], Function]:
        where = _caller()

        def add(function: Function) -> Function:
            self._add(Answer(name, where, _source_as(function, self.name)), message)
            return function

        return add

    def _add(self, answer: Answer, message: str | None) -> None:
        if message:
            self.messages[answer.label] = message
        elif answer.label not in (*self.messages, *BUILT_IN):
            raise CourseError(f"{answer.where}: the mistake {answer.label!r} needs a message.")
        self.wrong_answers.append(answer)


def _caller() -> str:
    frame = sys._getframe(2)
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def _source_as(function: Callable[..., Any], name: str) -> str:
    """The function's source under another name, without the decorator that declared it."""
    source = textwrap.dedent(inspect.getsource(function))
    definition = "\n".join(source.splitlines()[ast.parse(source).body[0].lineno - 1 :])
    if function.__name__ == "_":
        return definition.replace("def _(", f"def {name}(", 1)
    return re.sub(rf"(?<![\w.]){function.__name__}\(", f"{name}(", definition)  # it may call itself

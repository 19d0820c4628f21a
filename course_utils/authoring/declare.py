"""`Exercise`: how an author declares one answer's cases, mistakes, other right answers and hints."""

import ast
import inspect
import linecache
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from course_utils.errors import CourseError
from course_utils.judge.case import Case
from course_utils.judge.choices import Menu
from course_utils.judge.diagnose import BUILT_IN
from course_utils.judge.rules import FORBIDDEN, LOOP

Function = TypeVar("Function", bound=Callable[..., Any])
Draw = Callable[[np.random.Generator], Iterable[Case]]
DECLARED: ContextVar[list["Exercise"]] = ContextVar("declared")  # while an exercises.py is being run


@dataclass(frozen=True)
class Answer:
    """A right or wrong way to write the answer: whole source, or edits to the solution's."""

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

    menu: Menu | None = None

    def __init__(
        self,
        name: str,
        *,
        cases: Draw | Sequence[Case] | None = None,
        hints: Sequence[str] = (),
        outputs: Sequence[str] = (),
        rtol: float = 1e-4,
        atol: float = 1e-6,
        in_place: bool = False,
        ordered: bool | None = None,
        index: bool | None = None,
        dtypes: bool = False,
        prints: bool = False,
        plots: bool = False,
        labels: str = "same",
        forbidden: Sequence[str] = (),
        loops: bool = True,
    ):
        self.where = _caller()
        for option, words in {"hints": hints, "outputs": outputs, "forbidden": forbidden}.items():
            if isinstance(words, str) or not all(isinstance(word, str) for word in words):
                raise TypeError(f"{option} is a list of strings")
        if not all(word.isidentifier() for word in forbidden):
            raise ValueError('forbidden takes bare names: "sort" covers np.sort and every other sort')
        if not isinstance(name, str) or not name.isidentifier():
            raise ValueError("the first argument is the answer's name, in quotes")
        if labels not in ("same", "any", "ignored"):
            raise ValueError('labels is "same", "any" or "ignored"')
        self.name, self.hints, self.outputs = name, tuple(hints), tuple(outputs)
        self.rtol, self.atol, self.in_place, self.ordered = float(rtol), float(atol), in_place, ordered
        self.options: dict[str, Any] = {
            "ordered": ordered is not False,
            "index": index,
            "dtypes": dtypes,
            "prints": prints,
            "plots": plots,
            "labels": labels,
            "forbidden": tuple(forbidden),
            "loops": loops,
        }
        self.draw: Draw | None = None
        self.cases_where = self.where
        self.solution: Callable[..., Any] | None = None
        self.probe_source = ""
        self.messages: dict[str, str] = {}
        self.credits: dict[str, float] = {}
        self.wrong_answers: list[Answer] = []
        self.right_answers: list[Answer] = []
        if cases is not None:
            self.cases(cases)
        DECLARED.get([]).append(self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.solution is None:
            raise CourseError(f"{_caller()}: {self.name} can be called only while cases are being drawn.")
        return self.solution(*args, **kwargs)

    def cases(self, draw: Any) -> Any:
        fixed = [] if callable(draw) else list(draw)
        self.draw = draw if callable(draw) else lambda _rng: fixed
        code = getattr(draw, "__code__", None)
        self.cases_where = f"{code.co_filename}:{code.co_firstlineno}" if code else _caller()
        return draw

    def probe(self, function: Function) -> Function:
        self.probe_source = _source_as(function, "probe")
        return function

    def right(self, answer: Any, *edits: tuple[str, str]) -> Any:
        """A function or class, the text of a whole answer cell, or edits to the solution."""
        label = getattr(answer, "__name__", f"right answer {len(self.right_answers) + 1}")
        self.right_answers.append(self._answer(label, (answer, *edits)))
        return answer

    def mistake(self, name: str, message: str | None, *edits: Any, credit: float | None = None) -> None:
        if not edits:
            raise TypeError("a mistake takes a name, a message, and pairs (old text, new text)")
        self._add(self._answer(name, edits), message, credit)

    def wrong(
        self, name: str, message: str | None, credit: float | None = None
    ) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            self._add(self._answer(name, (function,)), message, credit)
            return function

        return add

    def _answer(self, label: str, forms: tuple[Any, ...]) -> Answer:
        if all(isinstance(form, tuple) and list(map(type, form)) == [str, str] for form in forms):
            return Answer(label, _caller(), edits=forms)
        if forms[1:] or not (callable(forms[0]) or isinstance(forms[0], str)):
            raise TypeError("give each edit as a pair in brackets, (old text, new text)")
        source = textwrap.dedent(forms[0]) if isinstance(forms[0], str) else _source_as(forms[0], self.name)
        return Answer(label, _caller(), source)

    def _add(self, answer: Answer, message: str | None, credit: float | None) -> None:
        if message:
            self.messages[answer.label] = message
        elif answer.label not in (*self.messages, *BUILT_IN, FORBIDDEN, LOOP):
            raise CourseError(f"{answer.where}: the mistake {answer.label!r} needs a message.")
        if credit is not None:
            if not 0 <= credit < 1 or answer.label not in self.messages:
                raise ValueError(
                    "credit is a share of the points, from 0 to under 1, for a mistake with a message"
                )
            self.credits[answer.label] = credit
        self.wrong_answers.append(answer)


def _caller() -> str:
    """The line of the author's that is being run."""
    frame: Any = sys._getframe()
    while frame.f_globals.get("__name__", "").startswith(__package__):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def _source_as(thing: Any, name: str) -> str:
    """A function's or class's source under another name, without the decorator that declared it."""
    if isinstance(thing, type):
        return _class_source(thing.__name__, name)
    if thing.__name__ == "<lambda>":
        raise TypeError("write this with `def`, not `lambda`")
    source = textwrap.dedent(inspect.getsource(thing))
    definition = "\n".join(source.splitlines()[ast.parse(source).body[0].lineno - 1 :])
    if thing.__name__ == "_":
        return definition.replace("def _(", f"def {name}(", 1)
    return re.sub(rf"(?<![\w.]){thing.__name__}\(", f"{name}(", definition)  # it may call itself


def _class_source(own_name: str, name: str) -> str:
    path, _, line = _caller().rpartition(":")
    classes = (
        n for n in ast.walk(ast.parse("".join(linecache.getlines(path)))) if isinstance(n, ast.ClassDef)
    )
    found = next((one for one in classes if one.name == own_name and one.lineno >= int(line)), None)
    if not found:
        raise TypeError("put this above the class, as a decorator")
    found.name, found.decorator_list = name, found.decorator_list[1:]
    return (
        ast.unparse(found)
        if own_name == "_"
        else re.sub(rf"(?<![\w.]){own_name}\b", name, ast.unparse(found))
    )

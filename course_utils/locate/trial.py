"""Running a version of the answer on a case, and counting the work, so that a search repeats exactly."""

import ast
import sys
from collections.abc import Callable
from functools import partial
from inspect import CO_GENERATOR
from itertools import count
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from course_utils.judge.invoke import Plain, invoke
from course_utils.judge.local import SECONDS, out_of_time
from course_utils.judge.observe import observe
from course_utils.judge.suite import Checks, Outcome
from course_utils.judge.verdict import Verdict, judge

FILE = "<answer>"
_FIRST_STEPS = 50_000  # that the answer itself may take
STEPS = 1000  # lines and calls that a version may take on one case, beyond a few times the answer's own
_LARGEST = {int: 1_000, str: 200_000, list: 200_000, tuple: 200_000, np.ndarray: 4_000_000}  # bytes
# Work is in rough microseconds, but counted and not timed.
_PER_STEP, _PER_CALL, _PER_STATEMENT_COMPILED = 0.7, 0.9, 14


class Abandoned(BaseException):
    """This version is running away, or is about to do what would be seen."""


class Runner:
    """Loads versions of one answer into `namespace`, which is of no use afterwards."""

    def __init__(self, checks: Checks, namespace: dict[str, Any]):
        self.checks, self.namespace = checks, namespace
        self.work = 0.0
        self.allowed = [_FIRST_STEPS] * len(checks.cases)
        self.steps = self._limit = 0
        self.line = 0  # the last of the answer's lines that ran
        self.is_running = False
        self._prices: dict[tuple[int, str], float] = {}  # of a run, by its case and how it ended
        namespace["_np"] = np

    @property
    def is_importing(self) -> bool:
        return self._limit == sys.maxsize

    def load(self, tree: ast.Module, size: int) -> bool:
        self.work += _PER_STATEMENT_COMPILED * (size + 4)
        self.steps, self._limit = 0, _FIRST_STEPS
        try:
            self._traced(exec, compile(tree, FILE, "exec", dont_inherit=True), self.namespace)
        except (Exception, Abandoned):
            return False
        return self.checks.name in self.namespace

    def judge(self) -> Verdict:
        self.steps, self._limit = 0, _FIRST_STEPS
        return judge(self.checks, self._call)

    def run(self, index: int) -> Outcome:
        """What the version that was loaded last does on a case."""
        outcome = self._observe(index)
        if (key := (index, outcome.kind)) not in self._prices:
            self._prices[key] = 0 if outcome.kind == "stopped" else self._price(index)
        self.work += self._prices[key] + _PER_STEP * self.steps
        return outcome

    def breakdown(self, index: int) -> int:
        """The line that first overflows or divides by zero on a case, or 0 if none does."""
        answer = self.namespace[self.checks.name]
        self.namespace[self.checks.name] = np.errstate(all="raise", under="ignore")(answer)
        error = self._observe(index).error
        self.namespace[self.checks.name] = answer
        return self.line if error.startswith(("FloatingPointError", "ZeroDivisionError")) else 0

    def _observe(self, index: int) -> Outcome:
        self.steps, self._limit, self.line = 0, self.allowed[index], 0
        return observe(self.checks, self.checks.cases[index], self._call)

    def _price(self, index: int) -> float:
        """Run it again, and count every call, the judge's too."""
        events, profiler = count(), sys.getprofile()
        sys.setprofile(lambda *_: next(events))
        try:
            self._observe(index)
        finally:
            sys.setprofile(profiler)
        return _PER_CALL * next(events) / 2

    def _call(self, request: Plain) -> Plain:
        answer = self.namespace[self.checks.name]
        try:
            if isinstance(answer, FunctionType) and not answer.__code__.co_flags & CO_GENERATOR:
                # Tracing the judge as well would add a third to the time.
                return invoke(partial(self._traced, answer), self.namespace, request)
            return self._traced(invoke, answer, self.namespace, request)
        except Abandoned:
            return {"kind": "stopped", "error": out_of_time(SECONDS)}

    def _traced(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        tracer = sys.gettrace()
        try:
            self.is_running = True
            sys.settrace(self._on_call)
            return function(*args, **kwargs)
        finally:
            self.is_running = False
            sys.settrace(tracer)

    def _on_call(self, frame: FrameType, _event: str, _arg: Any) -> Any:
        self.steps += 1
        if self.steps > self._limit:
            raise Abandoned
        if frame.f_code.co_filename == FILE:
            return self._on_line
        return self._not_counting() if frame.f_code.co_name == "_find_and_load" else None

    def _not_counting(self) -> Any:
        """A tracer for an import, which happens only once and so is no version's work."""
        before, self._limit = (self.steps, self._limit), sys.maxsize

        def on_event(_frame: FrameType, event: str, _arg: Any) -> Any:
            if event == "return":
                self.steps, self._limit = before
            return on_event

        return on_event

    def _on_line(self, frame: FrameType, event: str, _arg: Any) -> Any:
        if event == "line":
            self.steps += 1
            self.line = frame.f_lineno
            # A value that doubles on each turn would fill the memory long before the steps ran out.
            if self.steps % 7 == 0 and (self.steps > self._limit or _holds_too_much(frame)):
                raise Abandoned
        return self._on_line


def _holds_too_much(frame: FrameType) -> bool:
    return any(
        type(value) in _LARGEST and sys.getsizeof(value) > _LARGEST[type(value)]
        for value in frame.f_locals.values()
    )

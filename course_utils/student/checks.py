"""`check`, `hint`, `example` and `ready`: what a learner calls in a notebook."""

import inspect
import os
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError, did_you_mean
from course_utils.judge.explain import blocked, explain
from course_utils.judge.invoke import evaluate, names_read, variables_read
from course_utils.judge.local import local_call
from course_utils.judge.observe import first_call
from course_utils.judge.result import Result
from course_utils.judge.suite import CHECKS, Checks, Suite
from course_utils.judge.verdict import judge
from course_utils.notebook.statements import split_statements
from course_utils.student.cards import show_hint, show_note, show_result
from course_utils.student.library import installed_suites, nearby_suite

Function = Callable[..., Any]
_hints_given: Counter[tuple[str, str]] = Counter()


class CheckFailed(AssertionError):
    """Tells nbgrader's Validate that an exercise does not pass, and why."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def check(function: Function) -> float | None:
    """Test your function on the public cases, and say what is right, what is wrong and why."""
    result = _find(function).result()
    mode = os.environ.get("NBGRADER_EXECUTION")
    if mode == "validate" and result.state != "passed":
        raise CheckFailed(result.message)
    show_result(result)
    # nbgrader's own executor gives full marks to any cell that does not fail or end in a number.
    return float(result.score) if mode else None


def hint(function: Function) -> None:
    """Show the next hint for your function. Run it again for another."""
    exercise = _find(function)
    key, hints = (exercise.suite.lesson, exercise.name), exercise.checks.hints
    index = _hints_given[key] % len(hints)
    _hints_given[key] += 1
    show_hint(exercise.name, hints[index], index + 1, len(hints))


def example(function: Function, number: int = 1) -> tuple[Any, ...]:
    """The arguments of one of the check's cases, so that you can try `function(*example(function))`."""
    exercise = _find(function)
    cases = exercise.checks.cases
    if not 1 <= number <= len(cases):
        raise CourseError(f"{exercise.name} has examples 1 to {len(cases)}.")
    return tuple(map(evaluate, first_call(exercise.checks, cases[number - 1])))


def ready(*functions: Function) -> bool:
    """Whether these functions pass their checks, so that a demo can run. If not, says what it waits for."""
    if os.environ.get("NBGRADER_EXECUTION"):
        return False
    waiting = []
    known: dict[str, Result] = {}
    for function in functions:
        exercise = _find(function)
        if exercise.result(known).state != "passed":
            waiting.append(exercise.name)
    if waiting:
        names = ", ".join(f"`{name}`" for name in waiting)
        condition = "they pass" if waiting[1:] else "that passes"
        show_note(f"This cell is waiting for {names}. Run it again once {condition}.")
    return not waiting


@dataclass(frozen=True)
class _Attempt:
    suite: Suite
    name: str
    function: Function
    namespace: dict[str, Any] = field(repr=False)

    @property
    def checks(self) -> Checks:
        return self.suite.exercises[self.name]

    def result(self, known: dict[str, Result] | None = None) -> Result:
        known = {} if known is None else known
        if self.name not in known:
            known[self.name] = self._judge(known)
        return known[self.name]

    def _judge(self, known: dict[str, Result]) -> Result:
        with local_call(self.function, self.namespace) as call:
            verdict = judge(self.checks, call)
        variables = variables_read(self.function, self.namespace)
        if verdict.passed:
            return _with_warning(explain(verdict), variables, self.suite)
        used = names_read(self.function, self.namespace)
        failing = [
            name for name in self.suite.earlier(self.name) if name in used and not self._passes(name, known)
        ]
        if failing:
            return blocked(self.checks, failing)
        return explain(verdict, variables=variables)

    def _passes(self, name: str, known: dict[str, Result]) -> bool:
        if not callable(function := self.namespace.get(name)):
            return False
        return _Attempt(self.suite, name, function, self.namespace).result(known).state == "passed"


def _with_warning(result: Result, variables: list[str], suite: Suite) -> Result:
    """Grading does not run the demos that wait for answers, so their variables will not be there."""
    demos = [source for source, is_demo in suite.given if is_demo and variables]
    guarded = [s for source in demos for s in split_statements(source) if "ready" in s.reads]
    if missing := [name for name in variables if any(name in statement.binds for statement in guarded)]:
        advice = f"But it reads `{missing[0]}`, which a demo computes. If your work is graded, take that out."
        return replace(result, advice=advice)
    return result


def _find(function: Function) -> _Attempt:
    """The exercise that `function` answers. Must be called directly by what the learner called."""
    if not callable(function):
        raise CourseError(
            "Pass the function itself, without quotes or brackets: for example, check(softmax)."
        )
    namespace = sys._getframe(2).f_globals
    own_name = getattr(function, "__name__", "")
    names = [own_name, *(name for name, value in list(namespace.items()) if value is function)]
    if not any(namespace.get(name) is function for name in names):
        namespace = getattr(inspect.unwrap(function), "__globals__", namespace)
    nearby = nearby_suite(Path.cwd())
    suites = [nearby] if nearby and nearby.exercises.keys() & set(names) else list(installed_suites())
    found = [_Attempt(s, name, function, namespace) for name in names for s in suites if name in s.exercises]
    if not found:
        every = [name for suite in filter(None, [nearby, *suites]) for name in suite.exercises]
        advice = did_you_mean(own_name, every) or f" Keep the lesson's {CHECKS} beside the notebook."
        raise CourseError(f"There is no exercise called {own_name!r}.{advice}")
    return max(found, key=_likeness) if found[1:] else found[0]


def _likeness(attempt: _Attempt) -> tuple[int, int]:
    """Two lessons can use one name, as with gradient_descent."""
    parameters = inspect.signature(attempt.function).parameters.keys() & attempt.checks.parameters
    return len(parameters), len(attempt.suite.exercises.keys() & attempt.namespace.keys())

"""A learner's function, joined to the exercise that it answers."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError, did_you_mean
from course_utils.judge.explain import blocked, explain
from course_utils.judge.invoke import names_read, variables_read
from course_utils.judge.local import local_call
from course_utils.judge.result import Result
from course_utils.judge.rules import enforce
from course_utils.judge.suite import CHECKS, Checks, Suite
from course_utils.judge.verdict import judge
from course_utils.student.library import current_suite, installed_suites, nearby_suite
from course_utils.student.rules import breach_at_home

Function = Callable[..., Any]
Namespace = dict[str, Any]


@dataclass(frozen=True)
class LiveAnswer:
    suite: Suite
    name: str
    function: Any  # or the class, or the value of the variable
    namespace: Namespace = field(repr=False)

    @property
    def checks(self) -> Checks:
        return self.suite.exercises[self.name]

    def result(self, known: dict[str, Result] | None = None) -> Result:
        known = {} if known is None else known
        if self.name not in known:
            breach = partial(breach_at_home, self.suite, self.name, self.function, self.namespace)
            known[self.name] = enforce(self.checks, self._judge(known), breach)
        return known[self.name]

    def _judge(self, known: dict[str, Result]) -> Result:
        with local_call(self.function, self.namespace) as call:
            verdict = judge(self.checks, call)
        if verdict.passed:
            return explain(verdict)
        used = names_read(self.function, self.namespace)
        failing = [
            name
            for name in self.suite.earlier(self.name)
            if name in used and not passes(self.suite, name, self.namespace, known)
        ]
        if failing:
            return blocked(self.checks, failing)
        return explain(verdict, variables=variables_read(self.function, self.namespace))


def passes(suite: Suite, name: str, namespace: Namespace, known: dict[str, Result]) -> bool:
    return name in namespace and LiveAnswer(suite, name, namespace[name], namespace).result(known).is_done


def find_answer(function: Function | str, namespace: Namespace) -> LiveAnswer:
    """The exercise that `function` answers. `namespace` is the caller's, where a name is looked up."""
    if isinstance(function, str):
        if (suite := current_suite(namespace)) and function in suite.variables:
            return LiveAnswer(suite, function, namespace.get(function), namespace)
        if function not in namespace:
            if suite and function in suite.menus:
                raise CourseError(
                    f'This question has no check and no hints. Run `ask("{function}")`, and click an option '
                    "to see why it is right or wrong."
                )
            _suites_with([function])
            raise CourseError(f"Run the cell that defines `{function}`, then pass it without quotes.")
        function = namespace[function]
    if not callable(function):
        raise CourseError(
            "Pass the function itself, with no brackets after it: for example, check(softmax). "
            'For a variable, pass its name in quotes: check("total").'
        )
    names = [getattr(function, "__name__", "")]
    names += [name for name, value in list(namespace.items()) if value is function]
    if not any(namespace.get(name) is function for name in names):
        namespace = getattr(inspect.unwrap(function), "__globals__", namespace)
    suites = _suites_with(names)
    found = [
        LiveAnswer(s, name, function, namespace) for name in names for s in suites if name in s.exercises
    ]
    return max(found, key=_likeness) if found[1:] else found[0]


def _suites_with(names: list[str]) -> list[Suite]:
    nearby = nearby_suite(Path.cwd())
    suites = [nearby] if nearby and nearby.exercises.keys() & set(names) else list(installed_suites())
    if not any(suite.exercises.keys() & set(names) for suite in suites):
        every = [name for suite in filter(None, [nearby, *suites]) for name in suite.exercises]
        advice = did_you_mean(names[0], dict.fromkeys(every))
        if not advice and nearby:
            advice = f" This lesson has {', '.join(nearby.exercises)}."
        advice = advice or f" Keep the lesson's {CHECKS} beside the notebook."
        raise CourseError(f"There is no exercise called {names[0]!r}.{advice}")
    return suites


def _likeness(answer: LiveAnswer) -> tuple[int, int]:
    """Two lessons can use one name, as with gradient_descent."""
    parameters = inspect.signature(answer.function).parameters.keys() & answer.checks.parameters
    return len(parameters), len(answer.suite.exercises.keys() & answer.namespace.keys())

"""Drawing an exercise's cases, and recording what the solution and each known mistake do on them."""

import ast
import hashlib
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course_utils.authoring.declare import Exercise
from course_utils.authoring.expect import asks_nothing, expected_of, repeated
from course_utils.authoring.faults import faults_in
from course_utils.authoring.lesson import Lesson
from course_utils.authoring.variant import Variant
from course_utils.errors import CourseError
from course_utils.judge.case import Case
from course_utils.judge.local import SECONDS
from course_utils.judge.observe import Call
from course_utils.judge.suite import RESULT, Checks, Mistake, Outcome, Suite
from course_utils.judge.values import FIGURE, form_of
from course_utils.judge.verdict import judge

PUBLIC = "public"


@dataclass(frozen=True)
class Builder:
    """Makes one exercise's checks for any seed."""

    lesson: Lesson
    exercise: Exercise
    blank: Checks
    solution: Call
    mistakes: list[tuple[str, Variant]]

    def checks(self, seed: str, with_mistakes: bool = True) -> Checks:
        with self.lesson.running():
            checks = self._solved(seed)
            # One draw may happen to hold only cases whose right result is None.
            if asks_nothing(checks) and all(asks_nothing(self._solved(f"other {n}")) for n in range(10)):
                raise CourseError(
                    f"{self.exercise.where}: nothing that {checks.name} does is judged, so any answer would "
                    "pass. If it prints or plots, say prints=True or plots=True; if it changes an argument, "
                    "say in_place=True or use Calls; or else give a case that has a result."
                )
            if checks.is_sealed and seed == PUBLIC:
                return _sealed(checks)
            if not with_mistakes:
                return checks
            return replace(checks, mistakes=tuple(self._mistake(checks, *pair) for pair in self.mistakes))

    @property
    def is_fixed(self) -> bool:
        """Whether the cases are the same for every seed, because they take nothing from the generator."""
        rng = np.random.default_rng(0)
        before = rng.bit_generator.state
        with self.lesson.running():
            self._cases(rng)
        return rng.bit_generator.state == before

    def _solved(self, seed: str) -> Checks:
        numbers, cases = zip(*self._draw(seed), strict=True)
        checks = replace(self.blank, cases=cases)
        with faults_in(where := self.exercise.cases_where):  # an `Expr` may be at fault
            checks = replace(checks, cases=tuple(repeated(checks, case, self.solution) for case in cases))
            expected = expected_of(checks, numbers, self.solution, self.lesson.procedures, where)
        return replace(checks, expected=expected)

    def _draw(self, seed: str) -> list[tuple[int, Case]]:
        key = hashlib.sha256(f"{seed}/{self.lesson.name}/{self.exercise.name}".encode()).digest()
        cases = self._cases(np.random.default_rng(int.from_bytes(key)))
        shown = ((n, case) for n, case in enumerate(cases, 1) if not (case.hidden and seed == PUBLIC))
        return sorted(shown, key=lambda pair: bool(pair[1].aspect))

    def _cases(self, rng: np.random.Generator) -> list[Case]:
        exercise = self.exercise
        if not exercise.draw:
            return [Case()]
        with faults_in(exercise.cases_where):
            drawn: Any = exercise.draw(rng)
            cases: list[Case] = [drawn] if isinstance(drawn, Case) else list(drawn or ())
        if problem := next(self._problems(cases), None):
            raise CourseError(f"{exercise.cases_where}: {problem}.")
        return cases

    def _problems(self, cases: list[Any]) -> Iterator[str]:
        if not all(isinstance(case, Case) for case in cases):
            yield "must yield only Case(...) or Calls(...)"
        if all(case.aspect or case.hidden for case in cases):
            yield "give one or more cases that have no aspect, raise nothing and are not hidden"
        if self.blank.probe and any(case.steps or case.raises for case in cases):
            yield "a probe takes neither Calls nor raises"
        if self.blank.probe and (self.blank.prints or self.blank.plots):
            yield "a probe sees neither what is printed nor what is plotted"
        if self.blank.kind == "class" and not all(case.steps or case.raises for case in cases):
            yield f'{self.blank.name} is a class, so its cases are Calls("x = {self.blank.name}(...)", ...)'

    def _mistake(self, checks: Checks, name: str, variant: Variant) -> Mistake:
        verdict = judge(checks, variant)
        pairs = zip(verdict.outcomes, verdict.wrong, strict=True)
        differing = tuple(got if got.changed or wrong else None for got, wrong in pairs)
        return Mistake(name, self.exercise.messages[name], differing, self.exercise.credits.get(name))


def _sealed(checks: Checks) -> Checks:
    """With no trace of the answer, since even a hash gives it away to one who tries each guess."""
    parts, menu = checks.expected_parts[0], checks.menu and checks.menu.sealed()
    form = "" if menu else FIGURE if checks.plots else form_of(parts[RESULT])
    nothing = Outcome("returned", dict.fromkeys(parts) if checks.has_named_parts else None)
    return replace(checks, expected=(nothing,), form=form, menu=menu)


def _parameters(exercise: Exercise, answer: Any) -> tuple[str, ...]:
    if exercise.probe_source:
        definition: Any = ast.parse(exercise.probe_source).body[0]
        return tuple(argument.arg for argument in definition.args.args[1:])
    try:
        return tuple(inspect.signature(answer).parameters) if exercise.draw else ()
    except ValueError:  # a class that takes its __init__ from a built-in one
        return ()


def builder(lesson: Lesson, name: str) -> Builder:
    exercise, solution = lesson.exercises[name], lesson.solution(name)
    answer = lesson.namespace.get(name)
    kind: Any = "class" if isinstance(answer, type) else "function"
    blank = Checks(
        name,
        lesson.tests[name].points,
        _parameters(exercise, answer),
        exercise.hints,
        exercise.outputs,
        exercise.rtol,
        exercise.atol,
        exercise.in_place,
        exercise.probe_source,
        kind="choice" if exercise.menu else "value" if name in lesson.values else kind,
        menu=exercise.menu,
        only_changes=exercise.in_place and name in lesson.procedures and not exercise.probe_source,
        **exercise.options,
    )
    mistakes = []
    for wrong in exercise.wrong_answers:
        with faults_in(wrong.where):
            if wrong.label in exercise.messages:
                mistakes.append((wrong.label, Variant(lesson, name, wrong.code(solution))))
    if name in lesson.values:
        return Builder(lesson, exercise, blank, lambda _request: lesson.values[name], mistakes)
    return Builder(lesson, exercise, blank, Variant(lesson, name, solution, SECONDS), mistakes)


def build_suites(lesson: Lesson, *seeds: str) -> list[Suite]:
    builders = {name: builder(lesson, name) for name in lesson.exercises}
    menus = {name: menu.sealed() for name, menu in lesson.menus.items()}
    return [
        Suite(lesson.name, {name: one.checks(seed) for name, one in builders.items()}, lesson.given, menus)
        for seed in seeds
    ]

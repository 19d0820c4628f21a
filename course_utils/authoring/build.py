"""Drawing an exercise's cases, and recording what the solution and each known mistake do on them."""

import ast
import hashlib
import inspect
import time
from contextlib import chdir
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course_utils.authoring.declare import Exercise
from course_utils.authoring.lesson import Lesson, faults_in
from course_utils.errors import CourseError
from course_utils.judge.invoke import Plain, invoke
from course_utils.judge.local import SECONDS, out_of_time, quietly
from course_utils.judge.observe import observe
from course_utils.judge.suite import Case, Checks, Mistake, Outcome, Suite
from course_utils.judge.verdict import judge

PUBLIC = "public"


class _Endless(BaseException):
    pass


class Variant:
    """One way to write an exercise, loaded among the lesson's other solutions. It can be judged as a `Call`.

    A mistake or a mutant may loop for ever, so each loop in it looks at the clock.
    """

    def __init__(self, lesson: Lesson, name: str, source: str, seconds: float = SECONDS / 5):
        self.seconds, self.deadline, self.turns = seconds, float("inf"), 0
        self.namespace = {**lesson.namespace, "_turn": self._turn}
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.For | ast.While):
                node.body.insert(0, ast.parse("_turn()").body[0])
        exec(compile(tree, f"<{name}>", "exec"), self.namespace)
        self.function = self.namespace[name]
        self.endless = False

    def _turn(self) -> None:
        self.turns += 1
        if self.turns % 64 == 0 and time.process_time() > self.deadline:
            raise _Endless

    def __call__(self, request: Plain) -> Plain:
        self.deadline = time.process_time() + self.seconds
        try:
            if not self.endless:
                return invoke(self.function, self.namespace, request)
        except _Endless:
            self.endless = True
        return {"kind": "stopped", "error": out_of_time(SECONDS)}


@dataclass(frozen=True)
class Builder:
    """Makes one exercise's checks for any seed."""

    lesson: Lesson
    exercise: Exercise
    blank: Checks
    solution: Variant
    mistakes: list[tuple[str, Variant]]

    def checks(self, seed: str, with_mistakes: bool = True) -> Checks:
        with quietly(), chdir(self.lesson.folder):
            checks = replace(self.blank, cases=self._draw(seed))
            checks = replace(checks, expected=tuple(self._expected(checks, case) for case in checks.cases))
            if not with_mistakes:
                return checks
            return replace(checks, mistakes=tuple(self._mistake(checks, *pair) for pair in self.mistakes))

    def _draw(self, seed: str) -> tuple[Case, ...]:
        exercise = self.exercise
        key = hashlib.sha256(f"{seed}/{self.lesson.name}/{exercise.name}".encode()).digest()
        assert exercise.draw
        with faults_in(exercise.where):
            cases = list(exercise.draw(np.random.default_rng(int.from_bytes(key))) or ())
        if not all(isinstance(case, Case) for case in cases) or all(case.aspect for case in cases):
            raise CourseError(
                f"{self._cases_line}: must yield only Case(...), and one or more with no aspect."
            )
        return tuple(sorted(cases, key=lambda case: bool(case.aspect)))

    @property
    def _cases_line(self) -> str:
        code = getattr(self.exercise.draw, "__code__", None)
        return f"{code.co_filename}:{code.co_firstlineno}" if code else self.exercise.where

    def _expected(self, checks: Checks, case: Case) -> Outcome:
        outcome = observe(checks, case, self.solution)
        if outcome.kind != "returned":
            problem = f"fails on a case ({case.note or 'no note'}): {outcome.error}"
            problem += f", at {outcome.where}" if outcome.where else ""
        elif checks.probe and not isinstance(outcome.value, dict):
            problem = "has a probe that returns no dict"
        elif not checks.parts(outcome.value):
            problem = f"does not return the outputs {checks.outputs}"
        elif outcome.changed:
            problem = "changes an argument; if it should, declare in_place=True"
        elif "'opaque'" in str(case.request) or "Opaque" in _types(outcome.value):
            problem = "is given, or returns, something that is not plain data; use Expr, or a probe"
        elif checks.probe and (false := [fact for fact, value in outcome.value.items() if value is False]):
            problem = f"fails its own probe: {false[0]}"
        else:
            return outcome
        raise CourseError(f"{self._cases_line}: the solution of {checks.name} {problem}.")

    def _mistake(self, checks: Checks, name: str, variant: Variant) -> Mistake:
        verdict = judge(checks, variant)
        pairs = zip(verdict.outcomes, verdict.wrong, strict=True)
        differing = tuple(got if got.changed or wrong else None for got, wrong in pairs)
        return Mistake(name, self.exercise.messages[name], differing)


def _types(value: Any) -> set[str]:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return {type(value).__name__}.union(*map(_types, inner))


def builder(lesson: Lesson, name: str) -> Builder:
    exercise, solution = lesson.exercises[name], lesson.solution(name)
    parameters = tuple(inspect.signature(lesson.namespace[name]).parameters)
    if exercise.probe_source:
        definition: Any = ast.parse(exercise.probe_source).body[0]
        parameters = tuple(argument.arg for argument in definition.args.args[1:])
    blank = Checks(
        name,
        lesson.tests[name].points,
        parameters,
        exercise.hints,
        exercise.outputs,
        exercise.rtol,
        exercise.atol,
        exercise.in_place,
        exercise.probe_source,
    )
    mistakes = []
    for answer in exercise.wrong_answers:
        with faults_in(answer.where):
            if answer.label in exercise.messages:
                mistakes.append((answer.label, Variant(lesson, name, answer.code(solution))))
    return Builder(lesson, exercise, blank, Variant(lesson, name, solution, SECONDS), mistakes)


def build_suites(lesson: Lesson, *seeds: str) -> list[Suite]:
    builders = {name: builder(lesson, name) for name in lesson.exercises}
    return [
        Suite(lesson.name, {name: one.checks(seed) for name, one in builders.items()}, lesson.given)
        for seed in seeds
    ]

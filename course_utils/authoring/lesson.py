"""A lesson's source folder, loaded: the solutions in its notebook, joined to the declarations beside it."""

import ast
import importlib.util
import linecache
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from course_utils.authoring.declare import DECLARED, Exercise
from course_utils.authoring.faults import faults_in
from course_utils.authoring.layout import find_tests
from course_utils.errors import CourseError, did_you_mean
from course_utils.judge.case import Case
from course_utils.judge.choices import Menu
from course_utils.judge.invoke import Plain, invoke
from course_utils.judge.local import quietly
from course_utils.notebook.cells import Cell, UnreadableNotebook, read_cells
from course_utils.notebook.questions import checked_by
from course_utils.notebook.statements import split_statements

DECLARATIONS = "exercises.py"
_DRAWS = re.compile(r"\b(matplotlib|seaborn)\b|\.(plot|hist)\b")


@dataclass(frozen=True)
class Lesson:
    folder: Path
    notebook: Path  # as the author knows it
    cells: list[Cell]
    tests: dict[str, Cell]  # the `check` cells, by answer, in the lesson's order
    exercises: dict[str, Exercise]
    menus: dict[str, Menu]
    namespace: dict[str, Any] = field(default_factory=dict)  # after every cell but the demos and tests
    values: dict[str, Plain] = field(default_factory=dict)  # each variable that is asked for, at its check

    @property
    def name(self) -> str:
        return self.folder.name

    def solution(self, name: str) -> str:
        return self._answer_cell(name).source

    def place_of(self, name: str) -> str:
        return f"{self.notebook}, cell {self.cells.index(self._answer_cell(name)) + 1}"

    def _answer_cell(self, name: str) -> Cell:
        return next(cell for cell in self.cells if cell.is_answer and cell.grade_id == name)

    @property
    def given(self) -> list[tuple[str, bool]]:
        code = [c for c in self.cells if c.kind == "code" and not c.is_answer and not c.is_test]
        return [
            (c.source, c.is_demo) for c in code if not re.search("BEGIN (SOLUTION|HIDDEN|MARK)", c.source)
        ]

    @property
    def program(self) -> list[str]:
        return [cell.source for cell in self.cells if _is_run(cell)]

    @cached_property
    def procedures(self) -> set[str]:
        """The names of the functions and methods that never give anything back."""
        statements = [s for source in self.program for s in split_statements(source) if s.kind != "broken"]
        nodes = [node for statement in statements for node in ast.walk(ast.parse(statement.text))]
        functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
        giving = {
            function.name
            for function in functions
            if any(isinstance(n, ast.Return | ast.Yield) and n.value for n in ast.walk(function))
        }
        return {function.name for function in functions} - giving

    @cached_property
    def _draws(self) -> bool:
        return any(
            _DRAWS.search(cell.source) for cell in self.cells if cell.kind == "code" and not cell.is_demo
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        """In the lesson's folder, as in grading, with nothing printed and no window opened."""
        with chdir(self.folder), quietly(), ExitStack() as stack:
            if "NBGRADER_EXECUTION" not in os.environ:
                os.environ["NBGRADER_EXECUTION"] = "autograde"
                stack.callback(os.environ.pop, "NBGRADER_EXECUTION")
            if self._draws:
                stack.enter_context(importlib.import_module("course_utils.judge.figures").unseen())
            yield

    def run(self, cell: Cell, namespace: dict[str, Any]) -> None:
        for statement in split_statements(cell.source):
            try:
                if "get_ipython" not in statement.reads:
                    exec(statement.code, namespace)
            except (Exception, SystemExit) as error:
                number = next(n for n, other in enumerate(self.cells, 1) if other is cell)
                place = f"{self.notebook}, cell {number}, line {statement.line}"
                raise CourseError(f"{place}: {type(error).__name__}: {error}".removesuffix(": ")) from None

    def run_down(self, namespace: dict[str, Any]) -> Iterator[Cell]:
        """Run the solutions, yielding each cell of the notebook just before its turn."""
        namespace["__name__"] = "__main__"
        for cell in self.cells:
            yield cell
            if _is_run(cell):
                with self.running():
                    self.run(cell, namespace)

    def namespace_before(self, name: str) -> dict[str, Any]:
        namespace: dict[str, Any] = {}
        answer = self._answer_cell(name)
        next(cell for cell in self.run_down(namespace) if cell is answer)
        return namespace


def _is_run(cell: Cell) -> bool:
    return cell.kind == "code" and not (cell.is_demo or cell.is_test or cell.is_manual)


def is_lesson(folder: Path) -> bool:
    """Whether this is one of our lessons, and not an ordinary nbgrader assignment."""
    return (folder / DECLARATIONS).is_file() and b"course_utils" in (folder / DECLARATIONS).read_bytes()


def load_lesson(folder: Path) -> Lesson:
    notebook = Path(os.path.relpath(folder / f"{folder.name}.ipynb"))
    if not is_lesson(folder):
        raise CourseError(f"{notebook.parent} has no {DECLARATIONS}, so it has no checks of ours.")
    if not notebook.is_file():
        raise CourseError(f"{notebook} is missing: a lesson's notebook is named after its folder.")
    try:
        cells = read_cells(notebook.read_bytes())
    except UnreadableNotebook as error:
        raise CourseError(f"{notebook} {error.cause}.") from None
    declared = _run_declarations(notebook.with_name(DECLARATIONS))
    tests = find_tests(notebook, cells, declared)
    menus = {name: one.menu for name, one in declared.items() if one.menu}
    lesson = Lesson(folder.resolve(), notebook, cells, tests, {name: declared[name] for name in tests}, menus)
    for cell in lesson.run_down(lesson.namespace):
        if cell.is_test and (name := checked_by(cell)):
            _join(lesson, lesson.exercises[name], cell)
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    for name in ("check", "ask"):
        if re.search(rf"^{name}\(", code, re.MULTILINE) and name not in lesson.namespace:
            raise CourseError(
                f"{notebook} needs `from course_utils import {name}` in a cell that is not a demo."
            )
    return lesson


def _join(lesson: Lesson, exercise: Exercise, test: Cell) -> None:
    """Give a declaration its solution, as that stands at its check."""
    name, namespace = exercise.name, lesson.namespace
    place = f"{lesson.notebook}, cell {lesson.cells.index(test) + 1}"
    if name not in namespace:
        advice = did_you_mean(name, namespace)
        raise CourseError(f"{place}: the answer cell {name!r}, above it, must define {name}.{advice}")
    if callable(namespace[name]):
        if exercise.draw is None:
            raise CourseError(f"{exercise.where}: {name} has no cases. Add cases=[Case(...), ...].")
        exercise.solution = namespace[name]
        return
    if exercise.draw or exercise.probe_source or exercise.outputs or exercise.options["prints"]:
        raise CourseError(
            f"{exercise.where}: {name} is a variable: it takes no cases, probe, outputs or prints."
        )
    if f"check({name})" in test.source:
        raise CourseError(f'{place}: a variable is checked by its name in quotes: check("{name}").')
    plots = {"plots": exercise.options["ordered"]} if exercise.options["plots"] else {}
    lesson.values[name] = invoke(namespace[name], namespace, Case().request | {"read": True} | plots)


def _run_declarations(path: Path) -> dict[str, Exercise]:
    namespace: dict[str, Any] = {"__name__": "exercises", "__file__": str(path.resolve())}
    made: list[Exercise] = []
    token = DECLARED.set(made)
    try:
        with faults_in(str(path)):
            source = importlib.util.decode_source(path.read_bytes())
            linecache.cache[str(path)] = (len(source), None, source.splitlines(keepends=True), str(path))
            with chdir(path.parent):
                exec(compile(source, path, "exec"), namespace)
    finally:
        DECLARED.reset(token)
    return {exercise.name: exercise for exercise in made}

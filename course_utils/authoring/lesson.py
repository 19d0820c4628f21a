"""A lesson's source folder, loaded: the solutions in its notebook, joined to the declarations beside it."""

import importlib.util
import linecache
import os
import re
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course_utils.authoring.declare import Exercise
from course_utils.errors import CourseError, did_you_mean
from course_utils.judge.local import quietly
from course_utils.notebook.cells import Cell, UnreadableNotebook, read_cells
from course_utils.notebook.statements import split_statements

DECLARATIONS = "exercises.py"
_CHECK = re.compile(r"^check\((\w+)\)\s*(#.*)?$", re.MULTILINE)


@dataclass(frozen=True)
class Lesson:
    folder: Path
    cells: list[Cell]
    tests: dict[str, Cell]  # by function, in the lesson's order
    exercises: dict[str, Exercise]
    namespace: dict[str, Any]  # the notebook's, after every cell but the demos and tests

    @property
    def name(self) -> str:
        return self.folder.name

    def solution(self, name: str) -> str:
        return next(cell.source for cell in self.cells if cell.is_answer and cell.grade_id == name)

    @property
    def given(self) -> list[tuple[str, bool]]:
        code = [c for c in self.cells if c.kind == "code" and not c.is_answer and not c.is_test]
        return [(cell.source, cell.is_demo) for cell in code if "BEGIN SOLUTION" not in cell.source]

    @property
    def program(self) -> list[str]:
        return _program(self.cells)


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
    tests = _find_tests(notebook, cells)
    namespace = _run_solutions(notebook, cells)
    if "check" not in namespace:
        raise CourseError(f"{notebook} needs `from course_utils import check` in a cell that is not a demo.")
    declared = _run_declarations(notebook.with_name(DECLARATIONS))
    for name, exercise in declared.items():
        if name not in tests:
            advice = did_you_mean(name, tests)
            raise CourseError(f"{exercise.where}: the notebook has no test cell `check({name})`.{advice}")
        if exercise.draw is None:
            raise CourseError(f"{exercise.where}: {name} has no function marked `@{name}.cases`.")
        if not callable(namespace.get(name)):
            raise CourseError(f"{notebook}: the answer cell {name!r} does not define a function {name}.")
        exercise.solution = namespace[name]
    if undeclared := [name for name in tests if name not in declared]:
        raise CourseError(f"{notebook.with_name(DECLARATIONS)} declares no Exercise({undeclared[0]!r}).")
    return Lesson(folder.resolve(), cells, tests, {name: declared[name] for name in tests}, namespace)


def _find_tests(notebook: Path, cells: list[Cell]) -> dict[str, Cell]:
    answers = {cell.grade_id for cell in cells if cell.is_answer}
    tests: dict[str, Cell] = {}
    for number, cell in enumerate(cells, 1):
        markers = re.findall(r"(BEGIN|END) SOLUTION", cell.source)
        if (
            cell.is_answer
            and cell.kind == "code"
            and not cell.is_manual
            and markers != ["BEGIN", "END"] * max(1, len(markers) // 2)
        ):
            raise CourseError(
                f"{notebook}, cell {number}: put `### BEGIN SOLUTION` and `### END SOLUTION` around the body."
            )
        if cell.is_test:
            found = _CHECK.search(cell.source)
            if not found or found[1] in tests or len(split_statements(cell.source)) != 1:
                raise CourseError(
                    f"{notebook}, cell {number}: a test cell holds just one new `check(function)`."
                )
            if found[1] not in answers:
                raise CourseError(f"{notebook}, cell {number}: no answer cell has the id {found[1]!r}.")
            tests[found[1]] = cell
    if not tests:
        raise CourseError(f"{notebook} has no test cell.")
    return tests


def _program(cells: list[Cell]) -> list[str]:
    return [c.source for c in cells if c.kind == "code" and not (c.is_demo or c.is_test or c.is_manual)]


def _run_solutions(notebook: Path, cells: list[Cell]) -> dict[str, Any]:
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for source in _program(cells):
        for statement in split_statements(source):
            try:
                if "get_ipython" not in statement.reads:
                    with chdir(notebook.parent), quietly():
                        exec(statement.code, namespace)
            except Exception as error:
                number = next(n for n, cell in enumerate(cells, 1) if cell.source == source)
                place = f"{notebook}, cell {number}, line {statement.line}"
                raise CourseError(f"{place}: {type(error).__name__}: {error}") from None
    return namespace


def _run_declarations(path: Path) -> dict[str, Exercise]:
    namespace: dict[str, Any] = {"__name__": "exercises", "__file__": str(path.resolve())}
    source = importlib.util.decode_source(path.read_bytes())
    linecache.cache[str(path)] = (len(source), None, source.splitlines(keepends=True), str(path))
    with faults_in(str(path)), chdir(path.parent):
        exec(compile(source, path, "exec"), namespace)
    return {value.name: value for value in namespace.values() if isinstance(value, Exercise)}


@contextmanager
def faults_in(where: str) -> Iterator[None]:
    """Report an author's error by its last line in their file. `where` is `file` or `file:line`."""
    path = re.sub(r":\d+$", "", where)
    try:
        yield
    except CourseError:
        raise
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path
        ]
        if isinstance(error, SyntaxError) and error.filename == path:
            lines = [error.lineno]
        place = f"{path}:{lines[-1]}" if lines else where
        detail = (
            f"{error.msg}, in `{(error.text or '').strip()}`" if isinstance(error, SyntaxError) else error
        )
        raise CourseError(f"{place}: {type(error).__name__}: {detail}") from None

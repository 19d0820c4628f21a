"""Under `nbgrader validate`, a check gives the verdict of `course check`, which sees the whole notebook."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.judge.result import Result
from course_utils.notebook.cells import Cell, read_cells
from course_utils.notebook.statements import split_statements
from course_utils.student.cards import kernel_shell


def validated(result: Result) -> list[Result]:
    """The results that this check answers for: its own, and at the last check those that have none."""
    shell = kernel_shell()
    history = [source.strip() for source in shell.history_manager.input_hist_raw[1:]] if shell else []
    found = {path: code for path, code in _notebooks().items() if history and code[: len(history)] == history}
    if len(found) != 1:  # nbgrader does not say which notebook it is running
        return [result]
    ((path, code),) = found.items()
    results = _results(path)
    checked = [{name for name in results if _checks(source, name)} for source in code]
    unchecked = [] if any(checked[len(history) :]) else results.keys() - set().union(*checked)
    return [results.get(result.name, result), *(one for name, one in results.items() if name in unchecked)]


def _checks(source: str, name: str) -> bool:
    return any(statement.checks == name for statement in split_statements(source))


@cache
def _notebooks() -> dict[Path, list[str]]:
    notebooks: dict[Path, list[Cell]] = {}
    for path in Path.cwd().glob("*.ipynb"):
        with suppress(OSError, CourseError):
            notebooks[path] = read_cells(path.read_bytes())
    return {
        path: [cell.source.strip() for cell in cells if cell.kind == "code" and cell.source.strip()]
        for path, cells in notebooks.items()
    }


@cache
def _results(path: Path) -> dict[str, Result]:
    from course_utils.student.notebook_check import check_notebook

    return check_notebook(path).exercises

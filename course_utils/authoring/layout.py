"""Whether a lesson's notebook has the cells that its declarations need, and the other way round."""

import re
from pathlib import Path

from course_utils.authoring.declare import Exercise
from course_utils.errors import CourseError, did_you_mean
from course_utils.notebook.cells import Cell
from course_utils.notebook.questions import checked_by
from course_utils.notebook.statements import split_statements

_ASK = re.compile(r"""^\s*ask\(["'](\w+)["']\)""", re.MULTILINE)


def find_tests(notebook: Path, cells: list[Cell], declared: dict[str, Exercise]) -> dict[str, Cell]:
    """The `check` cells, by the answer that each is for. Any other test cell is an ordinary assert cell."""
    answers = {cell.grade_id for cell in cells if cell.is_answer}
    choices = [name for name, one in declared.items() if one.menu]
    tests: dict[str, Cell] = {}
    asked = set()
    has_own_ask = any("def ask(" in cell.source for cell in cells)
    for number, cell in enumerate(cells, 1):
        place = f"{notebook}, cell {number}"
        markers = re.findall(r"(BEGIN|END) SOLUTION", cell.source)
        is_coded = cell.is_answer and cell.kind == "code" and not cell.is_manual
        if is_coded and markers != ["BEGIN", "END"] * max(1, len(markers) // 2):
            raise CourseError(f"{place}: put `### BEGIN SOLUTION` and `### END SOLUTION` around the body.")
        if cell.is_test and (name := checked_by(cell)):
            if name in tests or len(split_statements(cell.source)) != 1:
                raise CourseError(f"{place}: a test cell holds just one new `check(...)`, or else asserts.")
            if name not in answers:
                raise CourseError(
                    f"{place}: no answer cell has the id {name!r}.{did_you_mean(name, answers)}"
                )
            tests[name] = cell
        elif cell.is_test and re.search(r"^check\(", cell.source, re.MULTILINE):
            raise CourseError(f'{place}: `check` takes just the answer\'s name: check(f), or check("x").')
        for name in _ASK.findall(cell.source) if cell.kind == "code" and not has_own_ask else ():
            if name not in choices:
                raise CourseError(f"{place}: there is no Choice({name!r}).{did_you_mean(name, choices)}")
            asked.add(name)
    for name, one in declared.items():
        if one.menu and not one.menu.graded:
            if name in tests:  # one that is not asked does no harm, as when the demos are taken out
                raise CourseError(
                    f'{one.where}: an ungraded choice needs a cell `ask("{name}")`, and no check.'
                )
        elif name not in tests:
            call = f'check("{name}")' if one.draw is None else f"check({name})"
            raise CourseError(
                f"{one.where}: the notebook has no test cell `{call}`.{did_you_mean(name, tests)}"
            )
    for name in [name for name in tests if name not in declared]:
        raise CourseError(
            f"{notebook}, cell {cells.index(tests[name]) + 1}: exercises.py declares no Exercise({name!r})."
        )
    if not tests and not asked:
        raise CourseError(f"{notebook} has no test cell with a `check(...)`.")
    return tests

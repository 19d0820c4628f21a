"""An assignment is a list of questions. Each has an id, its points, its answer, and a way to be scored."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from course_utils.notebook.cells import Cell

Kind = Literal["check", "assert", "person"]  # grading/by_<kind>.py scores it

_CHECK = re.compile(r"""^check\((["']?)(\w+)\1\)\s*(#.*)?$""", re.MULTILINE)


@dataclass(frozen=True)
class Question:
    """Cells are known by their keys: the grade id, after `<notebook>/` if there are several notebooks."""

    id: str  # the key of the cell that carries its points
    name: str  # what students and exports call it
    kind: Kind
    points: float
    notebook: str
    cell: str  # the grade id of the cell that carries its points
    answer: str  # the key of the answer cell or task that it marks, and that takes comments; "" if none

    @property
    def is_automatic(self) -> bool:
        return self.kind != "person"

    @property
    def explains(self) -> bool:
        """Whether students may read why it failed. An assert's failure could quote a hidden test."""
        return self.kind != "assert"


def checked_by(cell: Cell) -> str:
    """The name in the cell's `check(f)` or `check("x")`, if it has one."""
    call = _CHECK.search(cell.source)
    return call[2] if call else ""


def key_of(notebook: str, grade_id: str, notebooks: int) -> str:
    return f"{notebook}/{grade_id}" if notebooks > 1 else grade_id


def questions_in(notebooks: Mapping[str, list[Cell]], has_checks: bool) -> list[Question]:
    """In the order that students meet them. Without exercises.py, a `check` is the instructor's own."""
    return [
        question
        for name, cells in sorted(notebooks.items())
        for question in _questions(name, cells, len(notebooks), has_checks)
    ]


def _questions(notebook: str, cells: list[Cell], count: int, has_checks: bool) -> Iterator[Question]:
    latest = ""  # an assert belongs to the code answer above it
    for cell in cells:
        key = key_of(notebook, cell.grade_id, count)
        if cell.is_manual:
            yield Question(key, key, "person", cell.points, notebook, cell.grade_id, key)
        elif cell.is_test and has_checks and (name := checked_by(cell)):
            yield Question(key, name, "check", cell.points, notebook, cell.grade_id, name)
        elif cell.is_test:
            yield Question(key, key, "assert", cell.points, notebook, cell.grade_id, latest)
        if cell.is_answer and cell.kind == "code":
            latest = key

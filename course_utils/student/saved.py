"""A learner's notebook as last saved, and its written answers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from course_utils.notebook.cells import Cell, UnreadableNotebook, read_cells
from course_utils.student.library import released_cells

_STUB = "YOUR ANSWER HERE"


def saved_cells(lesson: str, namespace: Mapping[str, Any]) -> list[Cell]:
    """The cells of this kernel's notebook, or none if it cannot be found."""
    # Jupyter's server and VS Code each leave the notebook's path in the kernel.
    for path in (namespace.get("__session__"), namespace.get("__vsc_ipynb_file__"), f"{lesson}.ipynb"):
        with suppress(OSError, UnreadableNotebook):
            if path:
                return read_cells(Path(Path(path).name).read_bytes())
    return []


def written_questions(cells: Sequence[Cell]) -> dict[str, Cell]:
    return {cell.grade_id: cell for cell in cells if cell.is_answer and cell.is_manual}


def written_answers(cells: Sequence[Cell], lesson: str) -> dict[str, str]:
    """Each written question's answer, from the last copy of its cell that has one; "" if it is blank."""
    released = written_questions(released_cells(lesson))
    answers = dict.fromkeys([*released, *written_questions(cells)], "")
    for cell in cells:
        text = cell.source.replace(_STUB, "").strip()
        is_untouched = cell.grade_id in released and cell.source == released[cell.grade_id].source
        if cell.grade_id in answers and text and not is_untouched:
            answers[cell.grade_id] = text
    return answers

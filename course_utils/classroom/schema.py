"""Keeping an assignment's cells in the gradebook in step with its source, even once work has been graded.

nbgrader's own step refuses to add or remove a cell after the first submission.
"""

import json
from typing import Any

from nbgrader import api
from sqlalchemy import delete, or_, select

from course_utils.errors import CourseError
from course_utils.grading.plan import Template


def sync_assignment(gradebook: api.Gradebook, lesson: str, templates: list[Template]) -> api.Assignment:
    db = gradebook.db
    assignment = db.scalar(select(api.Assignment).filter_by(name=lesson))
    if assignment is None:
        db.add(assignment := api.Assignment(lesson, course_id=gradebook.course_id))
    notebooks = {notebook.name: notebook for notebook in assignment.notebooks}
    for template in templates:
        notebook = notebooks.pop(template.name, None)
        if notebook is None:
            db.add(notebook := api.Notebook(name=template.name, assignment=assignment))
        notebook.kernelspec = json.dumps(template.notebook["metadata"].get("kernelspec", {}))
        _sync_cells(db, notebook, _wanted(template))
    for gone in notebooks.values():
        _sync_cells(db, gone, {})
        db.execute(delete(api.SubmittedNotebook).filter_by(notebook_id=gone.id))
        db.delete(gone)
    db.commit()
    return assignment


def _wanted(template: Template) -> dict[tuple[type, str], dict[str, Any]]:
    rows: dict[tuple[type, str], dict[str, Any]] = {}
    for cell in template.cells:
        meta, graded = cell.nbgrader, {"max_score": cell.points, "cell_type": cell.kind}
        for kind, flag, values in (
            (api.GradeCell, "grade", graded),
            (api.TaskCell, "task", graded),
            (api.SolutionCell, "solution", {}),
        ):
            if meta.get(flag):
                rows[kind, cell.grade_id] = values
        if cell.is_managed:
            rows[api.SourceCell, cell.grade_id] = {
                "cell_type": cell.kind,
                "locked": not cell.is_answer,
                "source": cell.source,
                "checksum": meta.get("checksum"),
            }
    return rows


def _sync_cells(db: Any, notebook: api.Notebook, wanted: dict[tuple[type, str], dict[str, Any]]) -> None:
    present = [*notebook.grade_cells, *notebook.task_cells, *notebook.solution_cells, *notebook.source_cells]
    rows = {(type(row), row.name): row for row in present}
    for key, row in rows.items():
        if key not in wanted:
            _remove(db, row)
    for (kind, name), values in wanted.items():
        if (kind, name) not in rows:
            db.add(kind(name=name, notebook=notebook, **values))
        else:
            for field, value in values.items():
                setattr(rows[kind, name], field, value)


def _remove(db: Any, cell: Any) -> None:
    marked = or_(api.Grade.manual_score.is_not(None), api.Grade.extra_credit.is_not(None))
    for table, by_hand in ((api.Grade, marked), (api.Comment, api.Comment.manual_comment != "")):
        if db.scalar(select(table.id).where(table.cell_id == cell.id, by_hand).limit(1)):
            raise CourseError(
                f"The cell {cell.name!r} is no longer in the source, but has manual marks or comments. "
                "Put it back, with 0 points if it should not count."
            )
        db.execute(delete(table).where(table.cell_id == cell.id))
    db.delete(cell)

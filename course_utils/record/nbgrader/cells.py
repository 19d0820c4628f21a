"""nbgrader's tables of courses, assignments and cells, kept in step with source/.

nbgrader's own step refuses to add or remove a cell after the first submission.
"""

from dataclasses import dataclass
from typing import Any

from nbgrader import api
from sqlalchemy import Connection, delete, inspect, select
from sqlalchemy.orm import Session

from course_utils.notebook.cells import Cell
from course_utils.notebook.questions import key_of
from course_utils.record.assignment import Assignment


@dataclass(frozen=True)
class StoredCell:
    id: str
    notebook: str  # its id
    key: str
    kind: str  # GradeCell, TaskCell or SolutionCell
    points: float


@dataclass(frozen=True)
class Layout:
    """One assignment, as nbgrader's tables have it."""

    id: str | None
    notebooks: dict[str, str]  # ids, by name
    cells: dict[str, StoredCell]  # by id


def create_tables(db: Connection) -> None:
    """Or bring them up to date. nbgrader would run `alembic` for this, which may not be on the PATH."""
    from alembic.operations import Operations
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from nbgrader.dbutil import ALEMBIC_DIR

    context, scripts = MigrationContext.configure(db), ScriptDirectory(ALEMBIC_DIR)
    if inspect(db).has_table(api.Assignment.__tablename__):
        with Operations.context(context):
            for step in reversed(list(scripts.iterate_revisions("head", context.get_current_revision()))):
                step.module.upgrade()
    context.stamp(scripts, "head")
    api.Base.metadata.create_all(db)


def read_layout(db: Connection, lesson: str) -> Layout:
    assignments, notebooks, cells = (one.__table__ for one in (api.Assignment, api.Notebook, api.BaseCell))
    assignment = db.scalar(select(assignments.c.id).where(assignments.c.name == lesson))
    rows = db.execute(select(notebooks.c.id, notebooks.c.name).where(notebooks.c.assignment_id == assignment))
    names: dict[str, str] = dict(rows.all()) if assignment else {}
    found = db.execute(select(cells).where(cells.c.notebook_id.in_(names))).all()
    points: dict[str, float] = {}
    for table in (api.GradeCell.__table__, api.TaskCell.__table__):
        query = select(table.c.id, table.c.max_score).where(table.c.id.in_([row.id for row in found]))
        points.update(db.execute(query).all())
    stored = {
        row.id: StoredCell(
            row.id,
            row.notebook_id,
            key_of(names[row.notebook_id], row.name, len(names)),
            row.type,
            points.get(row.id, 0.0),
        )
        for row in found
    }
    return Layout(assignment, {name: key for key, name in names.items()}, stored)


def _wanted(assignment: Assignment) -> dict[tuple[str, str], float]:
    """Points, by key and kind."""
    flags = {"GradeCell": "grade", "TaskCell": "task", "SolutionCell": "solution"}
    return {
        (key, kind): 0.0 if flag == "solution" else cell.points
        for key, (_, cell) in assignment.cells.items()
        for kind, flag in flags.items()
        if cell.nbgrader.get(flag)
    }


def is_current(layout: Layout, assignment: Assignment) -> bool:
    present = {(cell.key, cell.kind): cell.points for cell in layout.cells.values()}
    return layout.notebooks.keys() == assignment.notebooks.keys() and present == _wanted(assignment)


def write_layout(db: Connection, assignment: Assignment) -> Layout:
    """Whatever was marked in a cell that goes is a fact already, and counts again if the cell comes back."""
    course = assignment.course.directory.course_id or "default_course"
    with Session(db, join_transaction_mode="rollback_only") as session:
        session.merge(api.Course(id=course))
        stored = session.scalar(select(api.Assignment).filter_by(name=assignment.name))
        if stored is None:
            session.add(stored := api.Assignment(assignment.name, course_id=course))
        for gone in [one for one in stored.notebooks if one.name not in assignment.notebooks]:
            _write_cells(session, gone, {})
            for table in (api.SubmittedNotebook, api.SourceCell):
                session.execute(delete(table).filter_by(notebook_id=gone.id))
            session.delete(gone)
        notebooks, wanted = {one.name: one for one in stored.notebooks}, _wanted(assignment)
        for name in assignment.notebooks:
            if name not in notebooks:
                notebooks[name] = api.Notebook(name=name, assignment=stored, kernelspec="{}")
                session.add(notebooks[name])
            cells = {
                (cell.grade_id, kind): {"max_score": points, "cell_type": cell.kind}
                for (key, kind), points in wanted.items()
                for notebook, cell in [assignment.cells[key]]
                if notebook == name
            }
            _write_cells(session, notebooks[name], cells)
            _name_source_cells(session, notebooks[name], assignment.notebooks[name])
        session.flush()
    return read_layout(db, assignment.name)


def _write_cells(session: Session, notebook: api.Notebook, wanted: dict[tuple[str, str], Any]) -> None:
    present = [*notebook.grade_cells, *notebook.task_cells, *notebook.solution_cells]
    rows = {(row.name, row.type): row for row in present}
    for gone in (rows[key] for key in rows.keys() - wanted.keys()):
        for table in (api.Grade, api.Comment):
            session.execute(delete(table).where(table.cell_id == gone.id))
        session.delete(gone)
    for (name, kind), values in wanted.items():
        if (name, kind) not in rows:
            session.add(row := getattr(api, kind)(name=name, notebook=notebook))
        for field, value in values.items() if kind != "SolutionCell" else ():
            setattr(rows.get((name, kind)) or row, field, value)


def _name_source_cells(session: Session, notebook: api.Notebook, cells: list[Cell]) -> None:
    """`nbgrader generate_assignment` fills these in, but only if their names are right already."""
    wanted = {cell.grade_id: cell.kind for cell in cells if cell.is_managed}
    for row in list(notebook.source_cells):
        if not wanted.pop(row.name, None):
            session.delete(row)
    session.add_all(
        api.SourceCell(name=name, cell_type=kind, notebook=notebook) for name, kind in wanted.items()
    )

"""The one writer: results go into nbgrader's gradebook, and then into autograded/.

result.json is written last. Until then the old one is out of date, or is made so, and the next run will grade
the submission again.
"""

import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgrader import api
from sqlalchemy import bindparam, select

from course_utils.classroom.course import Course
from course_utils.classroom.schema import sync_assignment
from course_utils.files import write_atomically
from course_utils.grading.plan import Plan
from course_utils.grading.scorecard import CHANGED, RECORD, Scorecard, read_record

Rows = dict[Any, list[dict[str, Any]]]  # by nbgrader's class
_ORDER = (api.Student, api.SubmittedAssignment, api.SubmittedNotebook, api.Grade, api.Comment)


class Recorder:
    def __init__(self, course: Course, gradebook: api.Gradebook, plan: Plan):
        self.course, self.db, self.plan = course, gradebook.db, plan
        assignment = sync_assignment(gradebook, plan.lesson, plan.templates)
        self.assignment = assignment.id
        self.notebooks = [notebook.id for notebook in assignment.notebooks]
        self.cells = [  # (nbgrader's class, notebook's id, cell's id, its key in a record)
            (table, notebook.id, cell.id, plan.key(notebook.name, cell.name))
            for notebook in assignment.notebooks
            for table, cells in ((api.Grade, notebook.grade_cells), (api.Comment, notebook.solution_cells))
            for cell in (*cells, *notebook.task_cells)
        ]

    def record(self, batch: list[Scorecard]) -> list[tuple[Scorecard | None, Scorecard]]:
        """Store these results in one transaction. Returns each student's record, before and after."""
        before = [read_record(self._folder(graded)) for graded in batch]
        for graded, old in zip(batch, before, strict=True):
            if old and (old.work, old.checks) == (graded.work, graded.checks):
                write_atomically(self._folder(graded) / RECORD, replace(old, checks="").to_json())
        new: Rows = defaultdict(list)
        changes: Rows = defaultdict(list)
        known = _Known(self, [graded.student for graded in batch])
        records = [self._rows(*pair, known, new, changes) for pair in zip(batch, before, strict=True)]
        for table in _ORDER:
            if new[table]:
                self.db.execute(table.__table__.insert(), new[table])
            if changes[table]:
                self.db.execute(table.__table__.update().where(table.id == bindparam("row")), changes[table])
        self.db.commit()
        for graded, record in zip(batch, records, strict=True):
            self._write(graded, record)
        return list(zip(before, records, strict=True))

    def _folder(self, graded: Scorecard) -> Path:
        return self.course.autograded(graded.student, self.plan.lesson)

    def _rows(
        self, graded: Scorecard, old: Scorecard | None, known: "_Known", new: Rows, changes: Rows
    ) -> Scorecard:
        record, student = graded, graded.student
        if record.status != "graded":
            if old:  # so that a later, readable version can be compared with what was marked
                record = replace(
                    record, answers=old.answers, flags=[f for f in old.flags if f.startswith(CHANGED)]
                )
            if student not in known.submissions:
                return record

        def add(table: Any, **values: Any) -> str:
            new[table].append({"id": (identity := api.new_uuid()), **values})
            return identity

        if student not in known.students:
            add(api.Student, id=student)
        submission = known.submissions.get(student) or add(
            api.SubmittedAssignment, assignment_id=self.assignment, student_id=student
        )
        notebooks = {
            notebook: known.notebooks.get((submission, notebook))
            or add(api.SubmittedNotebook, assignment_id=submission, notebook_id=notebook)
            for notebook in self.notebooks
        }
        flags = list(record.flags)
        for table, notebook, cell, key in self.cells:
            row: Any = known.cells.get((table, cell, notebooks[notebook]))
            if table is api.Comment:
                values: dict[str, Any] = {
                    "auto_comment": "No response." if record.answers.get(key) == "" else None
                }
            else:
                score, is_marked = self._score(record, key), row is not None and row.manual_score is not None
                flag = f"{CHANGED}: {key}"
                is_stale = bool(
                    is_marked
                    and old
                    and (_differs(key, old, record) or (row.needs_manual_grade and flag in old.flags))
                )
                flags += [flag] * (is_stale and flag not in flags)
                values = {
                    "auto_score": score,
                    "needs_manual_grade": is_stale or (score is None and not is_marked),
                }
            if row is None:
                add(table, cell_id=cell, notebook_id=notebooks[notebook], **values)
            else:
                changes[table].append({"row": row.id, **values})
        return replace(record, flags=flags)

    def _score(self, card: Scorecard, key: str) -> float | None:
        question = next(one for one in self.plan.questions if one.id == key)
        if card.status != "graded" or key in card.unmarked:
            return None
        return card.exercises[question.name].score if question.is_automatic else 0.0

    def _write(self, graded: Scorecard, record: Scorecard) -> None:
        folder = self._folder(graded)
        files = (self.plan.files if graded.files else {}) | graded.files
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.iterdir():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            elif path.name != RECORD:
                path.unlink()
        for name, content in files.items():
            if "/" in name:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        write_atomically(folder / RECORD, record.to_json())


def _differs(key: str, old: Scorecard, new: Scorecard) -> bool:
    """Whether the work that the cell `key` marks has changed. An ordinary test could rest on any answer."""
    answer = key if key in new.answers else key.removeprefix("check_")
    if answer in new.answers:
        return old.answers.get(answer) != new.answers[answer]
    return old.answers != new.answers


class _Known:
    """The rows that the gradebook already has for some students."""

    def __init__(self, recorder: Recorder, students: list[str]):
        run, submitted, notebook = recorder.db.execute, api.SubmittedAssignment, api.SubmittedNotebook
        self.students = set(run(select(api.Student.id).where(api.Student.id.in_(students))).scalars())
        query = select(submitted.student_id, submitted.id).filter_by(assignment_id=recorder.assignment)
        self.submissions: dict[str, str] = dict(run(query.where(submitted.student_id.in_(students))).all())
        self.notebooks: dict[tuple[str, str], str] = {}
        self.cells: dict[tuple[type, str, str], Any] = {}
        if not self.submissions:
            return
        rows = select(notebook.assignment_id, notebook.notebook_id, notebook.id).where(
            notebook.notebook_id.in_(recorder.notebooks),
            notebook.assignment_id.in_(self.submissions.values()),
        )
        self.notebooks = {(submission, template): identity for submission, template, identity in run(rows)}
        cells = [cell for _, _, cell, _ in recorder.cells]
        for table in (api.Grade, api.Comment):
            where = table.cell_id.in_(cells), table.notebook_id.in_(self.notebooks.values())
            rows = select(table.__table__).where(*where)
            self.cells |= {(table, row.cell_id, row.notebook_id): row for row in run(rows)}

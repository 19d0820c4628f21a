"""nbgrader's rows of submissions, scores and comments: filled from grades, and read for what was typed.

Each row's id is made from the answer and the points that it shows. So a mark that is typed into a page from
before a regrade finds no row, and cannot land on an answer that its marker never saw.
"""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from nbgrader import api
from sqlalchemy import Connection, Table, bindparam, select

from course_utils.record.deadlines import Dates
from course_utils.record.facts import EVERYONE, Comment, Mark
from course_utils.record.grades import Grade, by_notebook
from course_utils.record.nbgrader.cells import Layout, StoredCell

_ASSIGNMENTS, _STUDENTS = api.Assignment.__table__, api.Student.__table__
_SUBMISSIONS, _NOTEBOOKS = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
_SCORES, _COMMENTS = api.Grade.__table__, api.Comment.__table__

Row = dict[str, Any]
CellRows = list[tuple[StoredCell, Row]]
NO_RESPONSE = "No response."


class Entry(NamedTuple):
    """What one row of scores or comments was last given."""

    key: str
    answer: str
    points: float
    typed: tuple[float | None, float | None, str]  # score, extra credit, comment


@dataclass(frozen=True)
class Shown:
    """What a student's rows were last given. Where they now differ, somebody has typed into them."""

    student: str
    work: str = ""
    entries: dict[str, Entry] = field(default_factory=dict)  # by row
    date: float | None = None

    @property
    def subject(self) -> tuple[str, set[tuple[str, str, float]]]:
        """The work, answers and points that the rows are about."""
        return self.work, {entry[:3] for entry in self.entries.values()}


BLANK = (None, None, "")


class Rows:
    """The rows of some students, or of all, as they are when it is made."""

    def __init__(self, db: Connection, layout: Layout, students: Collection[str] | None):
        self.db, self.layout = db, layout
        self._present: dict[Table, dict[str, Row]] = {}
        theirs = [] if students is None else [_SUBMISSIONS.c.student_id.in_(students)]
        submissions = self._read(_SUBMISSIONS, _SUBMISSIONS.c.assignment_id == (layout.id or ""), *theirs)
        self._submissions = {row["student_id"]: row for row in submissions.values()}
        theirs = [] if students is None else [_NOTEBOOKS.c.assignment_id.in_(submissions)]
        notebooks = self._read(_NOTEBOOKS, _NOTEBOOKS.c.notebook_id.in_(layout.notebooks.values()), *theirs)
        self._owners = {
            key: submissions[row["assignment_id"]]["student_id"]
            for key, row in notebooks.items()
            if row["assignment_id"] in submissions
        }
        self._notebook_rows = {(row["assignment_id"], row["notebook_id"]): row for row in notebooks.values()}
        for table in (_SCORES, _COMMENTS):
            theirs = [] if students is None else [table.c.notebook_id.in_(notebooks)]
            self._read(table, table.c.cell_id.in_(layout.cells), *theirs)

    def _read(self, table: Table, *where: Any) -> dict[str, Row]:
        names = table.c.keys()
        rows = self.db.execute(select(table).where(*where)).all()
        self._present[table] = {row[0]: dict(zip(names, row, strict=True)) for row in rows}
        return self._present[table]

    @property
    def students(self) -> Collection[str]:
        return self._submissions.keys()

    def timestamp(self, student: str) -> str | None:
        moment = self._submissions[student]["timestamp"]
        return moment and f"{moment} UTC"

    def cells(self) -> dict[str, CellRows]:
        """Each student's rows of scores and comments."""
        found: dict[str, CellRows] = {}
        for table in (_SCORES, _COMMENTS):
            for row in self._present[table].values():
                if student := self._owners.get(row["notebook_id"]):
                    found.setdefault(student, []).append((self.layout.cells[row["cell_id"]], row))
        return found

    def typed(self, shown: Mapping[str, Shown]) -> Iterator[Mark | Comment]:
        """What was typed since. In a row that we never filled, it belongs to no known answer."""
        for student, rows in self.cells().items():
            last = shown.get(student, Shown(student))
            for cell, row in rows:
                work = last.work if row["id"] in last.entries else ""
                key, answer, points, given = last.entries.get(row["id"]) or (cell.key, "", cell.points, BLANK)
                if (now := typed_in(row)) == given:
                    continue
                if "manual_comment" in row:
                    yield Comment(student, key, work, answer, now[2], "formgrader")
                else:
                    yield Mark(student, key, work, answer, points, now[0], now[1], "formgrader")

    def dates(self) -> Dates:
        due = self.db.scalar(
            select(_ASSIGNMENTS.c.duedate).where(_ASSIGNMENTS.c.id == (self.layout.id or ""))
        )
        lengths = {student: row["extension"] for student, row in self._submissions.items()}
        dates = {student: length.total_seconds() if length else None for student, length in lengths.items()}
        return {EVERYONE: due.replace(tzinfo=UTC).timestamp() if due else None, **dates}

    def show_due(self, due: datetime | None) -> None:
        self.db.execute(
            _ASSIGNMENTS.update().where(_ASSIGNMENTS.c.id == self.layout.id).values(duedate=naive(due))
        )

    def show(self, grades: list[Grade], gone: Collection[str], dates: Dates) -> list[Shown]:
        """Fill in the rows of these grades, and remove those of the students who are `gone`."""
        wanted: dict[Table, dict[str, Row]] = {table: {} for table in self._present}
        shown = [self._rows_of(grade, dates.get(grade.student) or None, wanted) for grade in grades]
        self._enrol({grade.student: grade.name for grade in grades})
        students = {*(grade.student for grade in grades), *gone}
        for table in reversed(wanted):
            old = [key for key, row in self._present[table].items() if self._owner(row) in students]
            if removed := [{"row": key} for key in old if key not in wanted[table]]:
                self.db.execute(table.delete().where(table.c.id == bindparam("row")), removed)
        for table, rows in wanted.items():
            present = self._present[table]
            if new := [row for key, row in rows.items() if key not in present]:
                self.db.execute(table.insert(), new)
            if changed := [row | {"row": key} for key, row in rows.items() if present.get(key, row) != row]:
                self.db.execute(table.update().where(table.c.id == bindparam("row")), changed)
        return shown

    def _enrol(self, names: dict[str, str]) -> None:
        """The formgrader calls a student with no name "None, None"."""
        known = read_names(self.db, names)
        if new := [{"id": key, **split_name(name)} for key, name in names.items() if key not in known]:
            self.db.execute(_STUDENTS.insert(), new)
        unnamed = [key for key, name in known.items() if name in ("", key) and name != names[key]]
        if unnamed:
            rows = [{"row": key, **split_name(names[key])} for key in unnamed]
            self.db.execute(_STUDENTS.update().where(_STUDENTS.c.id == bindparam("row")), rows)

    def _owner(self, row: Row) -> str | None:
        return row.get("student_id") or self._owners.get(row["notebook_id" if "cell_id" in row else "id"])

    def _rows_of(self, grade: Grade, extension: float | None, wanted: dict[Table, dict[str, Row]]) -> Shown:
        student, layout, entries = grade.student, self.layout, {}
        submission = self._submissions.get(student, {}).get("id") or _id(f"{layout.id} {student}")
        wanted[_SUBMISSIONS][submission] = {
            "id": submission,
            "assignment_id": layout.id,
            "student_id": student,
            # nbgrader's API calls work ungraded unless this is what timestamp.txt says, or None without one.
            "timestamp": None if grade.identity.lms else naive(grade.lateness.handed_in),
            "extension": timedelta(seconds=extension) if extension else None,
        }
        notebooks, scores = {}, by_notebook(grade.standings)
        for name, notebook in layout.notebooks.items():
            row = self._notebook_rows.get(
                (submission, notebook), {"id": _id(f"{notebook} {student}"), "flagged": False}
            )
            penalty = grade.penalty and round(grade.penalty * scores[name] / sum(scores.values()), 6)
            notebooks[notebook] = row["id"]
            wanted[_NOTEBOOKS][row["id"]] = row | {
                "assignment_id": submission,
                "notebook_id": notebook,
                "late_submission_penalty": penalty or None,
            }
        for cell in layout.cells.values():
            for table, values in _values(grade, cell):
                answer, points = grade.answers[cell.key], cell.points
                key = _id(f"{table.name} {cell.id} {student} {answer} {points}")
                wanted[table][key] = {
                    "id": key,
                    "notebook_id": notebooks[cell.notebook],
                    "cell_id": cell.id,
                } | values
                entries[key] = Entry(cell.key, answer, points, typed_in(values))
        return Shown(student, grade.card.work, entries, extension)


def typed_in(row: Row) -> tuple[float | None, float | None, str]:
    return row.get("manual_score"), row.get("extra_credit"), row.get("manual_comment") or ""


def _values(grade: Grade, cell: StoredCell) -> Iterator[tuple[Table, Row]]:
    if cell.kind != "SolutionCell":
        standing = grade.standings[cell.key]
        mark = None if standing.doubted else standing.mark
        yield (
            _SCORES,
            {
                "auto_score": standing.automatic,
                "manual_score": mark and mark.score,
                "extra_credit": mark and mark.extra,
                "needs_manual_grade": standing.doubt is not None,
            },
        )
    if cell.kind != "GradeCell":
        is_blank = grade.card.answers.get(cell.key) == ""
        yield (
            _COMMENTS,
            {
                "auto_comment": NO_RESPONSE if is_blank else None,
                "manual_comment": grade.comments.get(cell.key),
            },
        )


def read_names(db: Connection, students: Collection[str] | None) -> dict[str, str]:
    query = select(_STUDENTS.c.id, _STUDENTS.c.first_name, _STUDENTS.c.last_name)
    rows = db.execute(query if students is None else query.where(_STUDENTS.c.id.in_(students)))
    return {student: " ".join(filter(None, name)) for student, *name in rows}


def split_name(name: str) -> Row:
    first, _, last = name.rpartition(" ")
    return {"first_name": first, "last_name": last}


def _id(subject: str) -> str:
    return hashlib.md5(subject.encode(), usedforsecurity=False).hexdigest()


def naive(moment: datetime | None) -> datetime | None:
    """A UTC time as the gradebook holds it."""
    return moment.replace(tzinfo=None) if moment else None

"""Each student's grade as it stands now. Exports, feedback and the class report render only this."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from nbgrader import api
from sqlalchemy import Select, func, select

from course_utils.classroom.course import Course
from course_utils.classroom.deadlines import Lateness, penalty, read_deadline
from course_utils.classroom.gradebook import open_gradebook
from course_utils.classroom.identity import Identity, read_identities
from course_utils.grading.scorecard import CHANGED, Scorecard, Status, read_record
from course_utils.grading.work import read_work


@dataclass(frozen=True)
class Cell:
    """One graded cell."""

    score: float | None  # with any override and extra credit; None until it has a mark
    max_score: float
    exercise: str | None  # its key in `record.exercises`; None if it is graded by hand
    waiting: bool = False  # for a first mark, or for a second look at an answer that has changed
    adjusted: bool = False  # the instructor gave it a score or extra credit


@dataclass(frozen=True)
class Grade:
    """A cell's id is its grade id, after `<notebook>/` if the assignment has several notebooks."""

    student: str
    name: str  # to show: the gradebook's, or else the LMS's, or else the id
    identity: Identity  # `identity.lms` is "" if no LMS is known
    record: Scorecard  # an empty one with the status `not_graded` if the stored one is missing or stale
    max_score: float  # of automatic and manual cells together
    lateness: Lateness
    cells: dict[str, Cell] = field(default_factory=dict)  # by cell id; none unless the status is `graded`
    comments: dict[str, str] = field(default_factory=dict)  # the instructor's, by the answer cell's id
    notes: tuple[str, ...] = ()  # for the student and the instructor
    flags: tuple[str, ...] = ()  # for the instructor only

    @property
    def status(self) -> Status:
        return self.record.status

    @property
    def exercises(self) -> dict[str, Cell]:
        """The automatically graded cells, by their keys in `record.exercises`."""
        return {cell.exercise: cell for cell in self.cells.values() if cell.exercise}

    @property
    def raw_score(self) -> float | None:
        """The points so far, before any late penalty."""
        if self.status != "graded":
            return None
        return round(sum(cell.score or 0.0 for cell in self.cells.values()), 6)

    @property
    def penalty(self) -> float:
        return penalty(self.raw_score or 0.0, self.lateness.share_lost or 0)

    @property
    def score(self) -> float | None:
        """The points so far, after any late penalty."""
        raw = self.raw_score
        return None if raw is None else round(raw - self.penalty, 6)

    @property
    def pending(self) -> list[str]:
        """What keeps graded work from being final: cell ids, and `late penalty` if that is unknown."""
        unknown = self.status == "graded" and self.lateness.share_lost is None
        return [name for name, cell in self.cells.items() if cell.waiting] + ["late penalty"] * unknown

    @property
    def final_score(self) -> float | None:
        """The only score that may go to an LMS."""
        return None if self.pending else self.score

    def summary(self) -> dict[str, Any]:
        """The public JSON form: the record's, with the instructor's marks and lateness."""
        summary, late = self.record.summary(), self.lateness
        for name, cell in self.exercises.items():
            summary["exercises"][name]["score"] = cell.score
        return summary | {
            "name": self.name,
            "lms": self.identity.lms or None,
            "lms_id": self.identity.id if self.identity.lms else None,
            "score": self.score,
            "max_score": self.max_score,
            "final_score": self.final_score,
            "pending": self.pending,
            "auto_score": self.record.score,
            "raw_score": self.raw_score,
            "late": late.late,
            "seconds_late": None if late.by is None else late.by.total_seconds(),
            "late_penalty": None if late.share_lost is None or self.score is None else self.penalty,
            "handed_in": late.handed_in.isoformat() if late.handed_in else None,
            "notes": list(self.notes),
            "flags": list(self.flags),
            "manual": {
                name: {"score": cell.score, "max_score": cell.max_score}
                for name, cell in self.cells.items()
                if not cell.exercise
            },
            "comments": self.comments,
        }


@dataclass(frozen=True)
class _Marks:
    """One lesson's part of the gradebook."""

    maxima: dict[str, float]  # by cell id
    scores: dict[
        str, dict[str, list[Any]]
    ]  # auto, manual, extra credit, needs a mark; by student and cell id
    comments: dict[str, dict[str, str]]
    names: dict[str, str]


def load_grades(course: Course, lesson: str) -> list[Grade]:
    """A grade for everyone in submitted/, in the order of their ids."""
    with open_gradebook(course) as gradebook:
        marks, deadline = _read_marks(lesson, gradebook), read_deadline(course, lesson, gradebook)
    identities, grades = read_identities(course, lesson), []
    for student in course.students(lesson):
        folder, identity = course.submitted(student, lesson), identities.get(student, Identity())
        record = _current_record(course, student, lesson, student in marks.scores or not marks.maxima)
        lateness = deadline.lateness(student, folder, identity)
        grade = Grade(
            student,
            marks.names.get(student) or identity.name or student,
            identity,
            record,
            sum(marks.maxima.values()) or record.max_score,
            lateness,
            comments=marks.comments.get(student, {}),
            notes=(*identity.notes, *record.notes),
            flags=tuple(record.flags) + (lateness.problem,) * bool(lateness.problem),
        )
        grades.append(_scored(grade, marks) if record.status == "graded" else grade)
    return grades


def _current_record(course: Course, student: str, lesson: str, in_gradebook: bool) -> Scorecard:
    record = read_record(course.autograded(student, lesson))
    if record is None:
        why = "it has not been graded yet"
    elif read_work(course.submitted(student, lesson)).digest != record.work:
        why = "it has changed since it was graded"
    elif record.status == "graded" and not in_gradebook:
        why = "it is missing from the gradebook, and must be graded again"
    else:
        return record
    return Scorecard(student, lesson, "not_graded", record.max_score if record else 0, notes=[why])


def _scored(grade: Grade, marks: _Marks) -> Grade:
    record, scores = grade.record, marks.scores.get(grade.student, {})
    exercises = {name if name in marks.maxima else f"check_{name}": name for name in record.exercises}
    cells, unresolved = {}, set()
    for name in exercises | marks.maxima:
        auto, manual, extra, needs_mark = scores.get(name, (None, None, None, True))
        maximum, exercise = marks.maxima.get(name, 0.0), exercises.get(name)
        if exercise:
            auto, maximum = record.exercises[exercise].score, record.exercises[exercise].max_score
        score, adjusted = auto if manual is None else manual, manual is not None or bool(extra)
        flag = f"{CHANGED}: {name}"
        if changed := needs_mark and adjusted and flag in record.flags:
            unresolved.add(flag)
        total = None if score is None else round(score + (extra or 0), 6)
        cells[name] = Cell(total, maximum, exercise, changed or score is None, adjusted)
    flags = tuple(flag for flag in grade.flags if flag in unresolved or not flag.startswith(CHANGED))
    return replace(grade, cells=cells, flags=flags)


def _read_marks(lesson: str, gradebook: api.Gradebook) -> _Marks:
    db = gradebook.db.connection()
    notebooks = select(api.Notebook.id, api.Notebook.name).join(api.Assignment)
    names = {row.id: row.name for row in db.execute(notebooks.where(api.Assignment.name == lesson))}
    ids, maxima = {}, {}
    for kind in (api.GradeCell, api.TaskCell, api.SolutionCell):
        for cell in gradebook.db.scalars(select(kind).where(kind.notebook_id.in_(names))):
            ids[cell.id] = f"{names[cell.notebook_id]}/{cell.name}" if len(names) > 1 else cell.name
            if kind is not api.SolutionCell:
                maxima[ids[cell.id]] = cell.max_score

    def by_student(table: Any, *columns: Any) -> Select:
        rows = select(api.SubmittedAssignment.student_id, table.cell_id, *columns).select_from(table)
        return rows.join(api.SubmittedNotebook).join(api.SubmittedAssignment).where(table.cell_id.in_(ids))

    scores: dict[str, dict[str, list[Any]]] = defaultdict(dict)
    columns = (
        api.Grade.auto_score,
        api.Grade.manual_score,
        api.Grade.extra_credit,
        api.Grade.needs_manual_grade,
    )
    for student, cell, *values in db.execute(by_student(api.Grade, *columns)):
        scores[student][ids[cell]] = values
    comments: dict[str, dict[str, str]] = defaultdict(dict)
    written = api.Comment.manual_comment
    for student, cell, comment in db.execute(
        by_student(api.Comment, written).where(func.trim(written) != "")
    ):
        comments[student][ids[cell]] = comment
    people = db.execute(select(api.Student.id, api.Student.first_name, api.Student.last_name))
    full_names = {student: " ".join(filter(None, name)) for student, *name in people}
    return _Marks(dict(sorted(maxima.items())), scores, comments, full_names)

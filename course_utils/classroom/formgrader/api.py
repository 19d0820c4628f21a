"""The formgrader's lists, with the record's scores, statuses and doubts in place of its own sums."""

from contextlib import suppress
from typing import Any

from nbgrader.apps.api import NbGraderAPI
from nbgrader.utils import as_timezone

from course_utils.errors import CourseError
from course_utils.record.assignment import Assignment
from course_utils.record.course import Course
from course_utils.record.grades import Grade, by_notebook
from course_utils.record.ledger import open_ledger
from course_utils.record.nbgrader.rows import naive, split_name

Row = dict[str, Any]


def refreshed(course: Course, lesson: str, students: list[str] | None = None) -> dict[str, Grade]:
    """These students' grades, with nbgrader's rows brought into line with them."""
    if lesson not in course.lessons():
        return {}
    with open_ledger(Assignment(course, lesson), students) as ledger:
        ledger.refresh()
        return {grade.student: grade for grade in ledger.grades()}


def state_of(grade: Grade) -> str:
    if grade.status != "graded":
        return f"No score: {'; '.join(grade.card.notes)}"
    if grade.doubts:
        return f"Not final: {'; '.join(dict.fromkeys(doubt.describe() for doubt in grade.doubts))}"
    return "Excused" if grade.is_excused else "Final"


class RecordAPI(NbGraderAPI):
    """One is made for each request."""

    def __init__(self, *args: Any, **options: Any):
        super().__init__(*args, **options)
        self.course = Course(self.coursedir, self.config)
        self._grades: dict[str, dict[str, Grade]] = {}  # by lesson, for the students that were asked about

    def _read(self, lesson: str, student: str | None = None) -> dict[str, Grade]:
        self._grades[lesson] = refreshed(self.course, lesson, None if student is None else [student])
        return self._grades[lesson]

    def _amended(self, row: Row, grade: Grade | None, notebook: str = "") -> Row:
        if grade is None:
            return row
        score = grade.score or 0.0
        if notebook and grade.raw_score:
            score *= by_notebook(grade.standings)[notebook] / grade.raw_score
        doubts = [
            doubt
            for doubt in grade.doubts
            if not (notebook and doubt.question)
            or grade.standings[doubt.question].question.notebook == notebook
        ]
        row |= {"score": score, "needs_manual_grade": bool(doubts), "state": state_of(grade)}
        row["lacks_score"] = grade.status not in ("graded", "not_graded")
        if row.get("last_name") is None and row.get("first_name") is None:
            row |= split_name(grade.name)
        if moment := naive(grade.lateness.handed_in):
            shown = as_timezone(moment, self.timezone).strftime(self.timestamp_format)
            row |= {"timestamp": moment.isoformat(), "display_timestamp": shown}
        return row

    def get_submitted_timestamp(self, assignment_id: str, student_id: str) -> None:
        """nbgrader misreads some zones, and raises on others. `_amended` gives the time."""

    def get_autograded_students(self, assignment_id: str) -> set[str]:
        grades = self._grades[assignment_id] if assignment_id in self._grades else self._read(assignment_id)
        return {student for student, grade in grades.items() if grade.status == "graded"}

    def get_assignment(self, assignment_id: str, released: Any = None) -> Row | None:
        with suppress(CourseError):  # a lesson that is half written must not empty the list
            refreshed(self.course, assignment_id, [])
        return super().get_assignment(assignment_id, released)

    def get_submissions(self, assignment_id: str) -> list[Row]:
        grades = self._read(assignment_id)
        return [
            self._amended(row, grades.get(row["student"])) for row in super().get_submissions(assignment_id)
        ]

    def get_submission(self, assignment_id: str, student_id: str, **known: Any) -> Row | None:
        grades = self._grades[assignment_id] if known else self._read(assignment_id, student_id)
        row = super().get_submission(assignment_id, student_id, **known)
        return row and self._amended(row, grades.get(student_id))

    def get_notebook_submissions(self, assignment_id: str, notebook_id: str) -> list[Row]:
        grades = self._read(assignment_id)
        rows = super().get_notebook_submissions(assignment_id, notebook_id)
        return [self._amended(row, grades.get(row["student"]), notebook_id) for row in rows]

    def get_student_notebook_submissions(self, student_id: str, assignment_id: str) -> list[Row]:
        grade = self._read(assignment_id, student_id).get(student_id)
        rows = super().get_student_notebook_submissions(student_id, assignment_id)
        return [self._amended(row, grade, row["name"]) for row in rows]

    def get_class(self) -> list[Row]:
        """For the list of students, whose totals nbgrader adds up with no late penalty."""
        lessons = [self._read(lesson) for lesson in self.course.lessons()]
        rows = self.get_students()
        for row in rows:
            grades = [grades[row["id"]] for grades in lessons if row["id"] in grades]
            row["score"] -= sum(grade.penalty for grade in grades)
            if row["last_name"] is None and row["first_name"] is None:
                row |= split_name(grades[0].name if grades else row["id"])
        return rows

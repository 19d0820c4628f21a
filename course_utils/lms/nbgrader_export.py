"""`nbgrader export`, with its usual columns and this course's grades."""

from collections.abc import Iterator
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, SubmittedAssignment
from nbgrader.plugins import ExportPlugin
from sqlalchemy import select

from course_utils.classroom.course import Course
from course_utils.classroom.deadlines import apply_deadlines
from course_utils.classroom.grades import load_grades
from course_utils.errors import CourseError
from course_utils.files import write_atomically
from course_utils.lms.table import to_csv

_COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)


class CsvExport(ExportPlugin):
    """Penalties are current, cells are quoted, and work that could not be graded is blank, not 0.0."""

    def export(self, gradebook: Gradebook) -> None:
        course, wanted = Course(self.parent.coursedir), {str(name) for name in self.assignment}
        rows: list[tuple] = [_COLUMNS]
        try:
            for assignment in gradebook.assignments:
                if not wanted or assignment.name in wanted:
                    rows += self._rows(course, assignment, gradebook)
        except CourseError as error:
            self.parent.fail("%s", error)
        path = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", path)
        write_atomically(path, to_csv(rows))

    def _rows(self, course: Course, assignment: Assignment, gradebook: Gradebook) -> Iterator[tuple]:
        lesson, wanted = assignment.name, {str(name) for name in self.student}
        apply_deadlines(course, lesson, gradebook)
        grades = {grade.student: grade for grade in load_grades(course, lesson)}
        if waiting := sum(bool(grade.pending) for grade in grades.values()):
            self.log.warning("%s: %d scores are not final; `course export` shows why.", lesson, waiting)
        found = gradebook.db.scalars(select(SubmittedAssignment).filter_by(assignment_id=assignment.id))
        submissions = {submission.student_id: submission for submission in found}
        people = {one.id: (one.last_name, one.first_name, one.email) for one in gradebook.students}
        for student in sorted(people.keys() | grades.keys()):
            if wanted and student not in wanted:
                continue
            grade, submission = grades.get(student), submissions.get(student)
            scores: tuple[float | None, ...] = (0.0, 0.0, 0.0)  # nothing was handed in
            if grade and (grade.score is None or grade.lateness.share_lost is None):
                scores = (grade.raw_score, None, None)
            elif grade:
                scores = (grade.raw_score, grade.penalty, grade.score)
            elif submission:  # its folder has been cleared away, so only the gradebook knows it
                raw, penalty = submission.score, submission.late_submission_penalty
                scores = (raw, penalty, max(0.0, raw - penalty))
            timestamp, person = submission and submission.timestamp, people.get(student, ("", "", ""))
            yield (lesson, assignment.duedate, timestamp, student, *person, *scores, assignment.max_score)

"""`nbgrader export`, with its usual columns and this course's grades."""

from collections.abc import Iterator
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from course_utils.errors import CourseError
from course_utils.files import write_atomically
from course_utils.lms.table import to_csv
from course_utils.record.assignment import Assignment
from course_utils.record.course import Course
from course_utils.record.ledger import excused_from, open_ledger
from course_utils.record.nbgrader.rows import naive

_COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)
Scores = tuple[object, float | None, float | None, float | None]  # after the time of handing in


class CsvExport(ExportPlugin):
    """`score` is the final score, and so is blank for work that is pending or could not be graded."""

    def export(self, gradebook: Gradebook) -> None:
        course, wanted = (
            Course(self.parent.coursedir, self.parent.config),
            {str(name) for name in self.assignment},
        )
        people = {one.id: (one.last_name, one.first_name, one.email) for one in gradebook.students}
        rows: list[tuple] = [_COLUMNS]
        try:
            for lesson in [one.name for one in gradebook.assignments]:
                if not wanted or lesson in wanted:
                    rows += self._rows(course, lesson, gradebook, people)
        except CourseError as error:
            self.parent.fail("%s", error)
        path = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", path)
        write_atomically(path, to_csv(rows))

    def _rows(self, course: Course, lesson: str, gradebook: Gradebook, people: dict) -> Iterator[tuple]:
        scores: dict[str, Scores] = {}
        if lesson in course.lessons():
            with open_ledger(Assignment(course, lesson)) as ledger:
                grades, due, most = ledger.grades(), naive(ledger.deadline.due), ledger.assignment.max_score
            scores |= dict.fromkeys(excused_from(course, lesson), (None, None, None, None))
            for grade in grades:
                penalty = grade.summary()["late_penalty"]
                scores[grade.student] = (
                    naive(grade.lateness.handed_in),
                    grade.raw_score,
                    penalty,
                    grade.final_score,
                )
            if waiting := sum(grade.final_score is None for grade in grades):
                self.log.warning("%s: %d scores are blank; `course settle` says why.", lesson, waiting)
        else:  # its source has been cleared away, so only nbgrader's rows know it
            stored = gradebook.find_assignment(lesson)
            due, most = stored.duedate, stored.max_score
            for one in stored.submissions:
                final = None if one.needs_manual_grade else max(0.0, one.score - one.late_submission_penalty)
                scores[one.student_id] = one.timestamp, one.score, one.late_submission_penalty, final
        wanted = {str(name) for name in self.student}
        for student in sorted((people.keys() | scores.keys()) - course.excluded):
            if not wanted or student in wanted:
                timestamp, *figures = scores.get(student, (None, 0.0, 0.0, 0.0))  # nothing was handed in
                yield (lesson, due, timestamp, student, *people.get(student, ("", "", "")), *figures, most)

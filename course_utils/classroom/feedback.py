"""A class's feedback: what needs a sandbox, and then the pages."""

from collections.abc import Callable
from pathlib import Path

from course_utils.classroom.lines import find_lines
from course_utils.classroom.rerun import rerun
from course_utils.pages.feedback import write_feedback
from course_utils.record.assignment import Assignment
from course_utils.record.course import Course
from course_utils.record.grades import Grade
from course_utils.wording import for_terminal


def give_feedback(
    course: Course, lesson: str, grades: list[Grade], warn: Callable[[str], None]
) -> dict[str, Path]:
    """Returns each student's page."""
    outputs, note = rerun(Assignment(course, lesson), grades)
    for text in filter(None, [note, find_lines(course, lesson, grades)]):
        warn(for_terminal(text.splitlines()))
    return write_feedback(course, lesson, grades, outputs)

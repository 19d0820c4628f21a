"""Noticing that a download is for another lesson, before it displaces anybody's work."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from course_utils.errors import CourseError
from course_utils.grading.plan import traits_of
from course_utils.grading.work import Work, is_notebook
from course_utils.notebook.cells import Cell, UnreadableNotebook, read_cells
from course_utils.record.assignment import Assignment

_STRANGE = "an assignment that is not in source/"


def require_this_lesson(assignment: Assignment, download: str, sample: Iterable[Work]) -> None:
    """Each student's notebooks vote for the lesson that they are most like. A tie goes to this one."""
    course, ours = assignment.course, traits_of(c for cells in assignment.notebooks.values() for c in cells)
    others: dict[str, set[str]] = {}
    votes: Counter[str] = Counter()
    for cells in filter(None, (list(_cells(work)) for work in sample)):
        traits = traits_of(cells)
        if 10 * len(traits & ours) < 9 * len(ours) and not others:  # most downloads need no second opinion
            for name in course.lessons():
                with suppress(CourseError):
                    notebooks = Assignment(course, name).notebooks.values()
                    others[name] = traits_of(cell for cells in notebooks for cell in cells)
        lessons = {assignment.name: ours} | others
        best = max(lessons, key=lambda name: len(traits & lessons[name]))
        ids = {cell.grade_id for cell in cells if cell.is_answer}
        votes[_STRANGE if ids and not ids & lessons[best] else best] += 1
    if votes.pop(assignment.name, 0) < votes.total():
        raise CourseError(
            f"{download} holds work for {votes.most_common(1)[0][0]}, not for {assignment.name}. "
            "Nothing was changed."
        )


def _cells(work: Work) -> Iterator[Cell]:
    for name, content in work.files.items():
        if is_notebook(name, content):
            with suppress(UnreadableNotebook):
                yield from read_cells(content)

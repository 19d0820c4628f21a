"""Each student's page, left where nbgrader's exchange finds it, or packed for Moodle."""

import io
import secrets
import zipfile
from pathlib import Path

from course_utils.classroom.course import Course
from course_utils.classroom.grades import Grade
from course_utils.errors import CourseError
from course_utils.files import write_atomically
from course_utils.grading.work import EXCHANGE_FILES, read_work
from course_utils.lms.moodle import feedback_folder
from course_utils.pages.outline import Outline, Question, read_outline
from course_utils.pages.render import render

_TIMESTAMP, _SECRET = EXCHANGE_FILES


def feedback_page(outline: Outline, grade: Grade) -> str:
    placed = {cell for question in outline.questions for cell in question.cells}
    # The lesson may have lost a cell since it was graded. Its points still count, so they are shown.
    removed = [Question(cell, cell, cells=[cell]) for cell in grade.cells if cell not in placed]
    return render("feedback.html", outline=outline, grade=grade, questions=outline.questions + removed)


def write_feedback(course: Course, lesson: str, grades: list[Grade]) -> dict[str, Path]:
    """Returns each student's page."""
    outline, pages = read_outline(course, lesson), {}
    uses_exchange = any((course.submitted(grade.student, lesson) / _SECRET).exists() for grade in grades)
    for grade in grades:
        folder, page = course.feedback(grade.student, lesson), feedback_page(outline, grade)
        files: dict[str, str | bytes] = {f"{lesson}.html": page}
        if uses_exchange:
            files |= _for_exchange(course.submitted(grade.student, lesson), page)
        for name, content in files.items():
            write_atomically(folder / name, content)
        pages[grade.student] = folder / f"{lesson}.html"
    return pages


def _for_exchange(submitted: Path, page: str) -> dict[str, str | bytes]:
    """`fetch_feedback` looks for a page under the name of each notebook that the student handed in.

    `release_feedback` stops at the first folder with no secret, so work that came another way gets a new one.
    """
    work = read_work(submitted).files
    notebooks = [name for name in work if name.endswith(".ipynb") and "/" not in name]
    return {
        **{f"{name.removesuffix('.ipynb')}.html": page for name in notebooks},
        _TIMESTAMP: work.get(_TIMESTAMP, b"").decode(errors="replace"),
        _SECRET: work.get(_SECRET, b"").decode(errors="replace") or secrets.token_hex(32),
    }


def pack_pages(target: Path, pages: dict[str, Path]) -> None:
    """Write a zip that holds each page in the folder that is its key."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for folder, page in pages.items():
            archive.write(page, f"{folder}/{page.name}")
    write_atomically(target, packed.getvalue())


def moodle_folders(grades: list[Grade]) -> dict[str, str]:
    """Where Moodle expects each of its students' feedback."""
    folders = {grade.student: folder for grade in grades if (folder := feedback_folder(grade))}
    if not folders:
        raise CourseError(
            "--moodle-zip needs work that was graded from a Moodle download, and there is none."
        )
    return folders

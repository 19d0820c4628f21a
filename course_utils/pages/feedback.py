"""Each student's page, left where nbgrader's exchange finds it, or packed for Moodle."""

import io
import secrets
import zipfile
from collections.abc import Callable
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.files import write_atomically
from course_utils.grading.work import EXCHANGE_FILES, read_work
from course_utils.lms.moodle import feedback_folder
from course_utils.pages.outline import read_outline
from course_utils.pages.outputs import Shown, as_graded, outputs_html
from course_utils.pages.render import render
from course_utils.record.assignment import Assignment
from course_utils.record.course import Course
from course_utils.record.grades import Grade

_TIMESTAMP, _SECRET = EXCHANGE_FILES


def write_feedback(
    course: Course, lesson: str, grades: list[Grade], rerun: Callable[[str], Shown | None] = lambda _: None
) -> dict[str, Path]:
    """Returns each student's page. `rerun` gives their outputs from a run with no hidden test, if any."""
    assignment = Assignment(course, lesson)
    outline, pages = read_outline(assignment), {}
    for grade in grades:
        folder = course.feedback(grade.student, lesson)
        shown = rerun(grade.student) or as_graded(assignment, grade.student)
        outputs = {answer: outputs_html(kept) for answer, kept in shown.outputs.items()}
        page = render("feedback.html", outline=outline, grade=grade, outputs=outputs, withheld=shown.withheld)
        pages[grade.student] = folder / f"{lesson}.html"
        write_atomically(pages[grade.student], page)
        _prepare_for_exchange(folder, course.submitted(grade.student, lesson), page)
    return pages


def _prepare_for_exchange(folder: Path, submitted: Path, page: str) -> None:
    """`fetch_feedback` looks for a page under the name of each notebook that the student handed in.

    `release_feedback` stops at the first folder with no secret, so work that came another way gets a new one.
    """
    if (submitted / _SECRET).exists():
        work = read_work(submitted).files
        for name in (name for name in work if name.endswith(".ipynb") and "/" not in name):
            write_atomically(folder / f"{name.removesuffix('.ipynb')}.html", page)
        for name in EXCHANGE_FILES:
            write_atomically(folder / name, work.get(name, b"").decode(errors="replace"))
    elif not (folder / _SECRET).exists():
        (folder / _TIMESTAMP).touch()
        write_atomically(folder / _SECRET, secrets.token_hex(32))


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

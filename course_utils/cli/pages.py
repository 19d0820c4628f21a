"""`course feedback` and `course report`: the pages that people read after grading."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from course_utils.errors import CourseError

if TYPE_CHECKING:
    from course_utils.record.course import Course
    from course_utils.record.grades import Grade


def _open(name: str) -> tuple["Course", str, list["Grade"]]:
    from course_utils.record.course import open_course
    from course_utils.record.ledger import load_grades

    course = open_course()
    lesson = course.find_lesson(name)
    grades = load_grades(course, lesson)
    if not grades:
        raise CourseError(f"Nobody has handed in {lesson}. Start with `course grade {lesson} DOWNLOAD`.")
    return course, lesson, grades


@click.command()
@click.argument("lesson")
@click.option(
    "--moodle-zip",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help='Also pack the pages for Moodle\'s "Upload multiple feedback files in a zip".',
)
def feedback(lesson: str, moodle_zip: Path | None) -> None:
    """Write a page for each student, in feedback/STUDENT/LESSON/.

    It holds their score, their code and what it drew, each exercise's diagnosis and your comments, and works
    offline. Run this again after you change a mark or a deadline.
    """
    from course_utils.classroom.feedback import give_feedback
    from course_utils.pages.feedback import moodle_folders, pack_pages

    course, lesson, grades = _open(lesson)
    folders = moodle_folders(grades) if moodle_zip else {}
    pages = give_feedback(course, lesson, grades, click.echo)
    click.echo(f"Wrote a page for each of {len(pages)}, such as {pages[grades[0].student]}")
    if waiting := sum(bool(grade.pending) for grade in grades):
        click.echo(f"Not final, as their pages say: {waiting}. `course settle` lists what is waiting.")
    if unscored := sum(grade.score is None for grade in grades):
        click.echo(f"With no score, and a page that says why: {unscored}.")
    if moodle_zip:
        pack_pages(moodle_zip, {folder: pages[student] for student, folder in folders.items()})
        click.echo(f"Packed {len(folders)} in {moodle_zip}.")
        if others := sorted(pages.keys() - folders.keys()):
            click.echo(f"Left out, as their work did not come from Moodle: {', '.join(others)}")


@click.command()
@click.argument("lesson")
def report(lesson: str) -> None:
    """Write one page on the whole class, in reports/.

    It shows what to teach again, what needs a human, the scores, and the students who made each mistake.
    It names students and shows their code, so it is not for handing out.
    """
    from course_utils.pages.report import write_report

    click.echo(f"Wrote {write_report(*_open(lesson))}")

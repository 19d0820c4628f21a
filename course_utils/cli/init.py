"""`course init`: a course folder, new or nbgrader's."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Make DIR a course folder, or take on the nbgrader course that is there.

    Its settings, gradebook, marks and graded work are kept, and the gradebook is backed up first. From then
    on nbgrader's own commands and buttons use this grader. It is safe to run again.
    """
    from course_utils.classroom.connect import SETTINGS, connect, make_folder
    from course_utils.record.course import open_course
    from course_utils.record.ledger import load_grades, secret_of

    make_folder(folder.resolve())
    course = open_course(folder)
    secret_of(course)
    if connect(course):
        click.echo(f"Wrote {folder / SETTINGS}, which puts nbgrader's commands on this grader.")
    for lesson in course.lessons():
        grades = load_grades(course, lesson)
        graded, final = (
            sum(g.status == "graded" for g in grades),
            sum(g.final_score is not None for g in grades),
        )
        click.echo(f"{lesson}: {len(grades)} handed in, {graded} graded, {final} final.")
    if course.lessons():
        click.echo("`course verify` tries your tests, and `course grade LESSON` grades a class.")
    else:
        click.echo(f"{course.root} is a course folder. In it, `course new NAME` starts a lesson.")

"""`course grade`: an instructor grades a class."""

from pathlib import Path

import click


@click.command()
@click.argument("lesson")
@click.argument(
    "download", metavar="[ZIP_OR_FOLDER]", required=False, type=click.Path(exists=True, path_type=Path)
)
@click.option(
    "--student", "students", metavar="ID", multiple=True, help="Grade only this student. Repeatable."
)
@click.option("--force", is_flag=True, help="Grade again even what has not changed.")
@click.option("--workers", type=click.IntRange(1), help="Submissions at a time.  [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on the workers of this Dask scheduler.")
@click.option(
    "--unconfined", is_flag=True, help="Let students' code use your files and network. Time limits hold."
)
def grade(
    lesson: str,
    download: Path | None,
    students: tuple[str, ...],
    force: bool,
    workers: int | None,
    scheduler: str | None,
    unconfined: bool,
) -> int:
    """Grade LESSON from an LMS's download, or from submitted/.

    ZIP_OR_FOLDER may come from Canvas, Moodle, Blackboard or Brightspace, or just hold notebooks. Results go
    to autograded/ and nbgrader's gradebook. Only work that is new, or whose checks changed, is run.

    Exits 1 if the grader itself failed on some submission, which the next run tries again.
    """
    from course_utils.classroom.run import Options, grade_class
    from course_utils.record.course import open_course

    course = open_course()
    lesson = course.find_lesson(lesson)
    if download:
        from course_utils.lms.intake import import_download

        click.echo(import_download(course, lesson, download).describe())
    options = Options(students, force, workers, scheduler, confined=not unconfined)
    run = grade_class(course, lesson, options)
    click.echo(run.describe())
    return int(run.grader_failed)

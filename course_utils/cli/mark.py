"""`course mark`: the marking page, or marks through a spreadsheet."""

import getpass
from pathlib import Path

import click


@click.command()
@click.argument("lesson")
@click.option(
    "--export",
    "target",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a CSV with a row for each answer that is marked by hand.",
)
@click.option(
    "--import",
    "source",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take the scores and comments that were typed into that sheet.",
)
@click.option("--marker", metavar="NAME", help="Who marked the sheet. By default, your login.")
@click.option("--no-browser", is_flag=True, help="Print the page's address, and open no browser.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8860, show_default=True, help="The page's port."
)
def mark(
    lesson: str, target: Path | None, source: Path | None, marker: str | None, no_browser: bool, port: int
) -> int:
    """Open the marking page for LESSON: one question at a time, across the class.

    With --import, exits 1 if any row was not applied.
    """
    from course_utils.record.assignment import Assignment
    from course_utils.record.course import open_course

    if target and source:
        raise click.UsageError("Give --export or --import, not both.")
    course = open_course()
    assignment = Assignment(course, course.find_lesson(lesson))
    if target:
        from course_utils.marking.sheet import export_marks

        click.echo(f"Wrote {export_marks(assignment, target)} answers to {target}.")
    elif source:
        from course_utils.marking.sheet import import_marks

        outcome = import_marks(assignment, source, marker or getpass.getuser())
        click.echo(outcome.describe())
        return int(bool(outcome.problems))
    else:
        from course_utils.marking.server import serve

        serve(course, assignment.name, [f"--port={port}", f"--ServerApp.open_browser={not no_browser}"])
    return 0

"""`course export`: grades for a spreadsheet, a program or an LMS."""

import json
from collections import Counter
from pathlib import Path

import click

from course_utils.errors import CourseError


@click.command()
@click.argument("lesson")
@click.option(
    "--format",
    "form",
    type=click.Choice(["csv", "json", "canvas", "moodle"], case_sensitive=False),
    default="csv",
    help="A table, a list of objects, or an LMS's own sheet.",
    show_default=True,
)
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@click.option(
    "--roster",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The LMS's own sheet, to fill in.",
)
@click.option("--column", metavar="TITLE", help="The roster's column, if its title does not tell.")
def export(lesson: str, form: str, output: Path | None, roster: Path | None, column: str | None) -> None:
    """Write LESSON's grades, with manual marks and late penalties, to standard output.

    For canvas, ROSTER is the gradebook's export; for moodle, the assignment's grading worksheet. Only final
    scores are filled in, and the other cells stay as they were. Who is missing or still waits for a mark is
    reported on standard error.
    """
    if form in ("canvas", "moodle") and not roster:
        raise click.UsageError(f"--format {form} needs --roster FILE: the sheet that {form.title()} exports.")
    if form in ("csv", "json") and (roster or column):
        raise click.UsageError("--roster and --column need --format canvas or --format moodle.")
    if roster and output and output.exists() and output.samefile(roster):
        raise CourseError(f"{output} is the roster itself. Give -o another name, to keep the original.")

    from course_utils.files import write_atomically
    from course_utils.lms.canvas import fill_canvas
    from course_utils.lms.moodle import fill_moodle
    from course_utils.lms.table import grade_table
    from course_utils.record.course import open_course
    from course_utils.record.ledger import load_grades

    course = open_course()
    lesson = course.find_lesson(lesson)
    grades = load_grades(course, lesson)
    if not grades:
        raise CourseError(f"Nothing has been handed in for {lesson}. Run `course grade {lesson} DOWNLOAD`.")
    if roster and form == "canvas":
        content, report = fill_canvas(roster, lesson, grades, column)
    elif roster:
        content, report = fill_moodle(roster, grades, column)
    else:
        text = (
            grade_table(grades)
            if form == "csv"
            else json.dumps([g.summary() for g in grades], indent=2) + "\n"
        )
        states = Counter(
            "pending" if g.pending else "final" if g.status == "graded" else g.status for g in grades
        )
        content = text.encode(errors="replace")
        report = [f"{lesson}: {', '.join(f'{count} {state}' for state, count in states.most_common())}."]
    if output is None or str(output) == "-":
        click.echo(content, nl=False)
    elif output.exists() and not output.is_file():  # a pipe or a device, which must not be replaced
        output.write_bytes(content)
    else:
        write_atomically(output.resolve(), content)
    click.echo("\n".join(report), err=True)

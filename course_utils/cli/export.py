"""`course export`: grades for a spreadsheet, a program or an LMS."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from course_utils.errors import CourseError

if TYPE_CHECKING:
    from course_utils.record.course import Course

_TABLES = ("csv", "json")
_SHEETS = ("canvas", "moodle", "blackboard", "brightspace")


@click.command()
@click.argument("lesson", required=False)
@click.option("--all", "is_term", is_flag=True, help="Every lesson and a total, in place of LESSON.")
@click.option(
    "--format",
    "form",
    type=click.Choice([*_TABLES, *_SHEETS], case_sensitive=False),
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
@click.option(
    "--column",
    metavar="TITLE",
    help="The roster's column, if its title does not tell. With --all, the one that takes the total.",
)
@click.option("--zero-missing", is_flag=True, help="With --all and a roster: missing work scores 0.")
def export(
    lesson: str | None,
    is_term: bool,
    form: str,
    output: Path | None,
    roster: Path | None,
    column: str | None,
    zero_missing: bool,
) -> None:
    """Write LESSON's grades, or the term's, with manual marks and late penalties, to standard output.

    For moodle, ROSTER is the assignment's grading worksheet; for another LMS, the gradebook's export. Only
    final scores are filled in, and the other cells stay as they were. Who is missing or still waits for a
    mark is reported on standard error.
    """
    if bool(lesson) == is_term:
        raise click.UsageError("Give either a LESSON or --all.")
    if form in _SHEETS and not roster:
        raise click.UsageError(f"--format {form} needs --roster FILE: the sheet that {form.title()} exports.")
    if form in _TABLES and (roster or column):
        raise click.UsageError(f"--roster and --column need an LMS's --format: {', '.join(_SHEETS)}.")
    if zero_missing and not (is_term and roster):
        raise click.UsageError("--zero-missing needs --all and --roster.")
    if is_term and form == "moodle" and not column:
        raise click.UsageError(
            "A Moodle worksheet is one assignment's. To give it the total, add --column Grade."
        )
    if roster and output and output.exists() and output.samefile(roster):
        raise CourseError(f"{output} is the roster itself. Give -o another name, to keep the original.")
    if output and output.suffix.lower() == ".xlsx":
        raise CourseError(f"An export is text, not a workbook. Give -o a name like {output.stem}.csv.")

    from course_utils.files import write_atomically
    from course_utils.record.course import open_course

    course = open_course()
    if lesson:
        content, report = _lesson(course, course.find_lesson(lesson), form, roster, column)
    else:
        content, report = _term(course, form, roster, column, zero_missing)
    if output is None or str(output) == "-":
        click.echo(content, nl=False)
    elif output.exists() and not output.is_file():  # a pipe or a device, which must not be replaced
        output.write_bytes(content)
    else:
        write_atomically(output.resolve(), content)
    click.echo("\n".join(report), err=True)


def _lesson(
    course: "Course", lesson: str, form: str, roster: Path | None, column: str | None
) -> tuple[bytes, list[str]]:
    from course_utils.lms.fill import fill_sheet
    from course_utils.lms.table import grade_table
    from course_utils.lms.term import sheet_scores
    from course_utils.record.ledger import load_grades

    if not (grades := load_grades(course, lesson)):
        raise CourseError(f"Nothing has been handed in for {lesson}. Run `course grade {lesson} DOWNLOAD`.")
    if roster:
        return fill_sheet(form, roster, lesson, sheet_scores(course, lesson, grades), column)
    text = (
        grade_table(grades) if form == "csv" else json.dumps([g.summary() for g in grades], indent=2) + "\n"
    )
    states = Counter(
        "excused"
        if g.is_excused
        else "pending"
        if g.pending
        else "final"
        if g.status == "graded"
        else g.status
        for g in grades
    )
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    return text.encode(errors="replace"), [f"{lesson}: {counts}."]


def _term(
    course: "Course", form: str, roster: Path | None, column: str | None, zero_missing: bool
) -> tuple[bytes, list[str]]:
    from course_utils.lms.term import fill_lessons, fill_totals, load_term, term_table

    lessons = course.lessons()
    if not (term := load_term(course, lessons)):
        raise CourseError("Nothing has been handed in for any lesson. Run `course grade LESSON DOWNLOAD`.")
    if roster and column:
        content, report = fill_totals(form, roster, term, column, zero_missing)
    elif roster:
        content, report = fill_lessons(form, roster, term, zero_missing)
    else:
        summaries = [one.summary(lessons) for one in term]
        text = term_table(term, lessons) if form == "csv" else json.dumps(summaries, indent=2) + "\n"
        content = text.encode(errors="replace")
        withheld, missing = sum(bool(one.pending) for one in term), sum(bool(one.missing) for one in term)
        report = [
            f"Of {len(term)} totals, {withheld} withheld; {missing} with missing work, which earns nothing."
        ]
    if unused := [lesson for lesson in lessons if lesson not in term[0].scores]:
        report.append(f"Not counted, since nobody has handed them in: {', '.join(unused)}.")
    return content, report

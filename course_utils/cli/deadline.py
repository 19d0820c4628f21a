"""`course deadline`: due dates, the late policy and extensions."""

from pathlib import Path

import click

Pairs = tuple[tuple[str, str], ...]


@click.command()
@click.argument("lesson")
@click.option("--due", metavar="TIME", help='Such as "2030-01-31 23:59". A date alone means its end.')
@click.option("--timezone", metavar="ZONE", help="Of the due date and the LMS's clock, such as Europe/Paris.")
@click.option("--grace", metavar="LENGTH", help='Lateness that costs nothing, such as "15 minutes".')
@click.option("--percent-per-day", metavar="N", help="Of the points earned, lost for each day begun.")
@click.option("--cap", metavar="N", help="The largest percentage that can be lost.")
@click.option(
    "--extend",
    nargs=2,
    multiple=True,
    metavar="STUDENT WHEN",
    help='Extra time, such as "2 days", or a new due date. Repeatable.',
)
@click.option(
    "--handed-in",
    nargs=2,
    multiple=True,
    metavar="STUDENT TIME",
    help="When the work that counts now was handed in. Repeatable.",
)
@click.option(
    "--times",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The same for the class: Moodle's grading worksheet, or a table of students and times.",
)
@click.option("--untimed", metavar="lms", help="Leave any penalty on work that has no time to the LMS.")
def deadline(
    lesson: str, extend: Pairs, handed_in: Pairs, times: Path | None, **settings: str | None
) -> None:
    """Show LESSON's deadline and who is late; with options, change it first.

    The value `none` removes a setting or an extension. Settings are kept in deadlines.toml, which you can
    also edit. Scores follow at once, and nothing is graded again.

    \b
      course deadline 01 --due "2030-01-31 23:59" --timezone America/New_York
      course deadline 01 --percent-per-day 10 --cap 50 --extend s017 "2 days"
    """
    from course_utils.record.assignment import Assignment
    from course_utils.record.course import open_course
    from course_utils.record.ledger import open_ledger
    from course_utils.record.policy import edit_policy
    from course_utils.record.settle import give_times

    course = open_course()
    lesson = course.find_lesson(lesson)
    changes = {key: text for key, text in settings.items() if text is not None}
    if extend or handed_in:
        from course_utils.lms.owners import Owners

        owners = Owners.of(course, lesson)
        extend, handed_in = (
            tuple((owners.student(s) or s, t) for s, t in pairs) for pairs in (extend, handed_in)
        )
    with open_ledger(Assignment(course, lesson)) as ledger:
        if changes or extend:
            edit_policy(course, lesson, changes, dict(extend))
        ledger.refresh()
        if times:
            from course_utils.lms.times import read_times, sent_apart

            identities = {grade.student: grade.identity for grade in ledger.grades()}
            give_times(ledger, read_times(times, identities, ledger.deadline.policy.zone, sent_apart(ledger)))
        give_times(ledger, dict(handed_in))
        shown = ledger.deadline.describe({grade.student: grade.lateness for grade in ledger.grades()})
    click.echo(shown)

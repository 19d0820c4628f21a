"""`course deadline`: due dates, the late policy and extensions."""

import click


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
def deadline(lesson: str, extend: tuple[tuple[str, str], ...], **settings: str | None) -> None:
    """Show LESSON's deadline and who is late; with options, change it first.

    The value `none` removes a setting or an extension. Settings are kept in deadlines.toml, which you can
    also edit. Scores follow at once, and nothing is graded again.

    \b
      course deadline 01 --due "2030-01-31 23:59" --timezone America/New_York
      course deadline 01 --percent-per-day 10 --cap 50 --extend s017 "2 days"
    """
    from course_utils.classroom.course import open_course
    from course_utils.classroom.deadlines import apply_deadlines, describe_deadline
    from course_utils.classroom.gradebook import open_gradebook
    from course_utils.classroom.policy import edit_policy

    course = open_course()
    lesson = course.find_lesson(lesson)
    changes = {key: text for key, text in settings.items() if text is not None}
    with course.lock(), open_gradebook(course) as gradebook:
        if changes or extend:
            edit_policy(course, lesson, changes, dict(extend))
        apply_deadlines(course, lesson, gradebook)
        click.echo(describe_deadline(course, lesson, gradebook))

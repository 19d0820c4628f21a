"""`course gradescope`: a lesson's autograder, for Gradescope."""

from math import ceil
from pathlib import Path

import click


@click.command()
@click.argument("lesson")
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The zip to write.  [default: LESSON-gradescope.zip]",
)
@click.option(
    "--unconfined",
    is_flag=True,
    help="For containers that cannot confine. Students' code can then read solutions and set its score.",
)
def gradescope(lesson: str, output: Path | None, unconfined: bool) -> None:
    """Build LESSON's autograder zip, to upload to a Gradescope programming assignment.

    It grades as `course grade` does, with hidden cases of its own. It holds the solutions, so keep it from
    students. Written questions are left for you to mark in Gradescope.
    """
    from course_utils.publishing.gradescope import DEFAULT_MB, DEFAULT_SECONDS, build_autograder, needs
    from course_utils.publishing.gradescope_run import manual_questions
    from course_utils.record.course import open_course

    course = open_course()
    lesson = course.find_lesson(lesson)
    output = output or Path(f"{lesson}-gradescope.zip")
    plan = build_autograder(course, lesson, output, confined=not unconfined)
    click.echo(f"Wrote {output}, which holds the solutions. Set Autograder Points to {plan.max_score:g}.")
    megabytes, seconds = needs(plan)
    if megabytes > DEFAULT_MB:
        click.echo(f"For limits.toml's memory_mb, give the container at least {ceil(megabytes)} MB.")
    if seconds > DEFAULT_SECONDS:
        click.echo(
            f"For limits.toml's submission_seconds, set the timeout to {ceil(seconds / 60)} minutes or more."
        )
    if manual := manual_questions(plan):
        click.echo(f"Enable manual grading for: {', '.join(manual)}.")

"""`course gradescope`: a lesson's autograder, for Gradescope."""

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
    from course_utils.publishing.gradescope import build_autograder
    from course_utils.publishing.gradescope_run import manual_questions
    from course_utils.record.course import open_course

    course = open_course()
    lesson = course.find_lesson(lesson)
    output = output or Path(f"{lesson}-gradescope.zip")
    plan = build_autograder(course, lesson, output, confined=not unconfined)
    click.echo(f"Wrote {output}, which holds the solutions. Set Autograder Points to {plan.max_score:g}.")
    if manual := manual_questions(plan):
        click.echo(f"Enable manual grading for: {', '.join(manual)}.")

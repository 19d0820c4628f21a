"""The `course` command. Each command imports what it needs when it runs, which keeps `--help` instant."""

import io
import sys

import click

from course_utils.cli import (
    author,
    deadline,
    demo,
    export,
    grade,
    gradescope,
    init,
    learner,
    mark,
    pages,
    record,
)
from course_utils.cli.start import start_lightly
from course_utils.errors import CourseError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="word-vectors-course")
def course() -> None:
    """From gradient descent to word vectors: the lessons, and their autograder.

    Learners need `lab` and `check`. The other commands are for instructors, and run in a course folder:
    one that `course init` made, or any nbgrader course.
    """


for _command in (
    learner.lab,
    learner.check,
    grade.grade,
    mark.mark,
    record.settle,
    record.undo,
    deadline.deadline,
    export.export,
    pages.feedback,
    pages.report,
    gradescope.gradescope,
    demo.demo,
    init.init,
    author.new,
    author.release,
    author.verify,
):
    course.add_command(_command)


def main() -> None:
    start_lightly()
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows it may be cp1252, which lacks many letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(course.main(prog_name="course", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(" ".join(error.format_message().split()), 2)
    except (CourseError, OSError) as error:
        _fail(str(error), 2)
    except click.Abort:
        _fail("Interrupted.", 130)


def _fail(message: str, status: int) -> None:
    click.echo(f"course: {message}", err=True)
    sys.exit(status)

"""`course demo`: a week of teaching, with a made-up class."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="[DIR]", default="course-demo", type=click.Path(path_type=Path))
@click.option("--students", default=24, show_default=True, type=click.IntRange(8), help="The class's size.")
@click.option("--unconfined", is_flag=True, help="Run the sample answers without the sandbox.")
@click.pass_context
def demo(context: click.Context, folder: Path, students: int, unconfined: bool) -> int:
    """Take a made-up class through a whole week, in a course folder of its own.

    Run it in a clone of this project. It makes a Canvas download for two of the lessons, and then runs the
    commands that you would. DIR is course-demo by default; an earlier demo there is replaced, and anything
    else is left alone.

    Exits 1 if a score or a named mistake is not the one that was put in.
    """
    from course_utils.demo.week import run_demo
    from course_utils.record.course import open_course

    def run(arguments: list[str]) -> None:
        context.find_root().command.main(arguments, prog_name="course", standalone_mode=False)

    return int(not run_demo(open_course(), folder, students, unconfined, run))

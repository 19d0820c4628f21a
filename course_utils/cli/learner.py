"""The learner's commands."""

import json
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--fresh", metavar="LESSON", help="Start this lesson again. Your old notebook is kept beside it."
)
@click.option("--no-browser", is_flag=True, help="Print JupyterLab's address, and open no browser.")
@click.option("--port", type=click.IntRange(0, 65535), help="The port for JupyterLab.")
@click.option("--copy-only", is_flag=True, help="Fill the folder, and do not start JupyterLab.")
def lab(folder: Path | None, fresh: str | None, no_browser: bool, port: int | None, copy_only: bool) -> None:
    """Copy the lessons to DIR (by default my-course) and open them in JupyterLab.

    Run it again whenever you like: it never writes over your work.
    """
    from course_utils.student import workspace

    folder = workspace.choose_folder(folder)
    if fresh and (kept := workspace.set_aside(folder, fresh)):
        click.echo(f"Your earlier work is kept as {kept}.")
    workspace.fill(folder)
    click.echo(f"Your notebooks are in {folder}.")
    if not copy_only:
        workspace.open_lab(folder, not no_browser, port)


@click.command()
@click.argument("notebook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def check(notebook: Path, as_json: bool) -> int:
    """Grade your saved NOTEBOOK on the public cases, run as the grader runs it.

    Exits 0 if every exercise passes, and 1 if not.
    """
    from course_utils.student.notebook_check import check_notebook, describe

    record = check_notebook(notebook)
    click.echo(json.dumps(record.summary(), indent=2) if as_json else describe(record))
    return int(not record.all_passed)

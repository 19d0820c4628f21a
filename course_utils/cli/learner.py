"""The learner's commands."""

import json
import os
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--fresh", metavar="LESSON", help="Start this lesson again. Your old notebook is kept beside it."
)
@click.option(
    "--update",
    metavar="[LESSON]",
    is_flag=False,
    flag_value="",
    help="Bring corrections into this lesson, or into all. Your answers and your own cells stay.",
)
@click.option("--no-browser", is_flag=True, help="Print JupyterLab's address, and open no browser.")
@click.option("--port", type=click.IntRange(0, 65535), help="The port for JupyterLab.")
@click.option("--copy-only", is_flag=True, help="Fill the folder, and do not start JupyterLab.")
def lab(
    folder: Path | None,
    fresh: str | None,
    update: str | None,
    no_browser: bool,
    port: int | None,
    copy_only: bool,
) -> None:
    """Copy the lessons to DIR (by default my-course) and open them in JupyterLab.

    Run it again whenever you like: it never writes over your work.
    """
    import webbrowser

    from course_utils.student import workspace
    from course_utils.student.lab import open_lab, servers_of
    from course_utils.student.progress import newer_release_notice

    folder = workspace.choose_folder(folder)
    servers = servers_of(folder) if folder.exists() else []
    in_use = {notebook for server in servers for notebook in server.open_notebooks}
    for line in workspace.change(folder, fresh, update, in_use):
        click.echo(line)
    workspace.fill(folder, renew_start=folder / workspace.START not in in_use)
    click.echo(f"Your notebooks are in {folder}.")
    if notice := newer_release_notice([notebook.stem for notebook in workspace.behind(folder)]):
        click.echo(notice)
    if copy_only:
        return
    running = next((s for s in servers if s.root == folder and port in (None, s.port)), None)
    if not running:
        open_lab(folder, not no_browser, port)
        return
    click.echo(f"JupyterLab is running at {running.start_page}")
    if not no_browser and "JUPYTER_SERVER_URL" not in os.environ:  # which is set in its own terminal
        webbrowser.open(running.start_page)


@click.command()
@click.argument("notebook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def check(notebook: Path, as_json: bool) -> int:
    """Grade your saved NOTEBOOK on the public cases, run as the grader runs it.

    Exits 0 if every exercise passes, and 1 if not.
    """
    from course_utils.student.notebook_check import check_notebook, describe

    card = check_notebook(notebook, finds_lines=True)
    click.echo(json.dumps(card.summary(), indent=2) if as_json else describe(card))
    return int(not card.all_passed)

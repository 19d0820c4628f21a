"""`course check`: a learner grades their own notebook."""

import json
from pathlib import Path

import click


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

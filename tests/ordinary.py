"""Helpers for tests that need an ordinary nbgrader assignment, always called `ps`."""

import json

import nbformat
from courses import run

NAME = "ps"


def _managed(source, grade_id, tags=(), **flags):
    meta = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": grade_id}
    return nbformat.v4.new_code_cell(source, metadata={"nbgrader": meta | flags, "tags": list(tags)})


def given(source, *tags):
    return nbformat.v4.new_code_cell(source, metadata={"tags": list(tags)})


def answer(grade_id, solution):
    return _managed(f"### BEGIN SOLUTION\n{solution}\n### END SOLUTION", grade_id, solution=True)


def asserts(grade_id, source, points=1, tags=()):
    return _managed(source, grade_id, tags, grade=True, points=points)


def hidden(source):
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def write_course(folder, cells, config="", kernel="python3", files=None):
    """A course that stock nbgrader could grade. `files` are by their paths from `folder`."""
    kernelspec = {"name": kernel, "display_name": kernel, "language": "python"}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernelspec})
    texts = {f"source/{NAME}/{NAME}.ipynb": nbformat.writes(notebook), **(files or {})}
    for name, text in (texts | {"nbgrader_config.py": f"c = get_config()\n{config}\n"}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def filled(notebook, **answers):
    """A copy of a released notebook, with these answers."""
    notebook = json.loads(json.dumps(notebook))
    for cell in notebook["cells"]:
        cell["source"] = answers.get(cell["metadata"].get("nbgrader", {}).get("grade_id"), cell["source"])
    return notebook


def release(folder):
    run(folder, "nbgrader", "generate_assignment", NAME)
    return json.loads((folder / f"release/{NAME}/{NAME}.ipynb").read_text())


def hand_in(folder, student, notebook):
    path = folder / f"submitted/{student}/{NAME}/{NAME}.ipynb"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(notebook))

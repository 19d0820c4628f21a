"""Helpers for testing a lesson: its solutions as functions, and its notebook in a real kernel."""

import json
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import nbformat
from nbclient import NotebookClient

from course_utils.authoring.lesson import load_lesson

ROOT = Path(__file__).parents[1]
LESSONS = sorted(path.parent.name for path in ROOT.glob("source/*/exercises.py"))


@cache
def lesson(name):
    return load_lesson(ROOT / "source" / name)


def solutions(name):
    """The lesson's own functions, as attributes."""
    return SimpleNamespace(**lesson(name).namespace)


@dataclass
class Run:
    notebook: nbformat.NotebookNode
    values: dict

    @property
    def outputs(self):
        return [output for cell in self.notebook.cells for output in cell.get("outputs", [])]

    @property
    def text(self):
        return "\n".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in self.outputs)

    @property
    def stderr(self):
        return "".join(o.text for o in self.outputs if o.get("name") == "stderr")

    @property
    def figures(self):
        return [o.data["image/png"] for o in self.outputs if "image/png" in o.get("data", {})]


def run_lesson(name, folder, values=None, version="source"):
    """Run the notebook top to bottom in `folder`; any error raises.

    `values` maps names to expressions, which are evaluated in the kernel at the end and come back as JSON.
    """
    shutil.copytree(ROOT / "release" / name, folder, dirs_exist_ok=True)
    notebook = nbformat.read(ROOT / version / name / f"{name}.ipynb", as_version=4)
    pairs = ", ".join(f"{key!r}: {expression}" for key, expression in (values or {}).items())
    report = f"import json as _json; print(_json.dumps({{{pairs}}}, default=lambda value: value.tolist()))"
    notebook.cells.append(nbformat.v4.new_code_cell(report))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(folder)}}).execute()
    return Run(notebook, json.loads(notebook.cells.pop().outputs[0].text))

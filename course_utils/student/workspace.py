"""A learner's working folder. Nothing here ever writes over their work."""

import json
import os
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

from course_utils.errors import CourseError, pick_lesson
from course_utils.files import write_atomically
from course_utils.grading.work import read_work
from course_utils.judge.suite import CHECKS
from course_utils.student.library import installed_lessons
from course_utils.student.progress import progress_table

START = "Start.ipynb"


def choose_folder(named: Path | None) -> Path:
    """By default my-course, unless the learner is in their working folder already."""
    here = Path.cwd()
    folder = named or next((f for f in (here, here.parent) if (f / START).is_file()), here / "my-course")
    folder = folder.resolve()
    course = folder.parent if folder.name in ("source", "release") else folder
    if (course / "nbgrader_config.py").exists():
        raise CourseError(f"{folder} holds the course itself. Name another folder to work in.")
    return folder


def fill(folder: Path) -> None:
    """Add whatever is missing, and bring the checks and the table of progress up to date."""
    for lesson in installed_lessons():
        for name, content in read_work(lesson).files.items():
            path = folder / lesson.name / name
            if name == CHECKS or not path.exists():
                write_atomically(path, content)
    start = folder / START
    if not start.exists():
        write_atomically(start, (Path(__file__).parent / "templates" / START).read_bytes())
    with suppress(ValueError, KeyError, TypeError):  # a page that is no longer ours is left alone
        page = json.loads(start.read_bytes())
        for cell in page["cells"]:
            if cell.get("id") == "progress" and cell["cell_type"] == "code":
                table = {"text/markdown": progress_table(folder)}
                cell["outputs"] = [{"output_type": "display_data", "data": table, "metadata": {}}]
        write_atomically(start, json.dumps(page, indent=1))


def set_aside(folder: Path, name: str) -> Path | None:
    """Rename the learner's copy of a lesson, if they have one, so that `fill` makes a new one."""
    lesson = pick_lesson(name, [path.name for path in installed_lessons()])
    notebook = folder / lesson / f"{lesson}.ipynb"
    if not notebook.exists():
        return None
    names = (notebook.with_stem(f"{lesson}-old-{number}") for number in count(1))
    return notebook.rename(next(path for path in names if not path.exists()))


def open_lab(folder: Path, in_browser: bool, port: int | None) -> None:
    from jupyterlab.labapp import LabApp

    os.chdir(folder)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    options = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{START}", "--allow-root"]
    # Otherwise JupyterLab goes online for news, updates and a list of extensions.
    options += ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--LabApp.extension_manager=readonly"]
    options += ["--no-browser"] * (not in_browser) + [f"--port={port}"] * (port is not None)
    LabApp.launch_instance(options)

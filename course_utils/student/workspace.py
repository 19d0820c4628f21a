"""A learner's working folder. Nothing here ever writes over their work without keeping a copy."""

import json
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from course_utils.errors import CourseError, pick_lesson
from course_utils.files import write_atomically
from course_utils.judge.suite import CHECKS
from course_utils.notebook.cells import UnreadableNotebook, read_cells
from course_utils.student.data_files import edited_data, renew_data
from course_utils.student.library import installed_lessons
from course_utils.student.merge import Merged, fingerprint, merge
from course_utils.student.progress import progress_table
from course_utils.student.releases import base_of, is_behind, record
from course_utils.wording import counted

START = "Start.ipynb"
_START_PAGE = Path(__file__).parent / "templates" / START


def choose_folder(named: Path | None) -> Path:
    """By default my-course, unless the learner is in their working folder already."""
    here = Path.cwd()
    folder = named or next((f for f in (here, here.parent) if (f / START).is_file()), here / "my-course")
    folder = folder.resolve()
    course = folder.parent if folder.name in ("source", "release") else folder
    if (course / "nbgrader_config.py").exists():
        raise CourseError(f"{folder} holds the course itself. Name another folder to work in.")
    return folder


def notebooks(folder: Path, name: str = "") -> dict[Path, Path]:
    """Where the learner's copy of each lesson belongs, or of the one named, and its release."""
    lessons = {path.name: path / f"{path.name}.ipynb" for path in installed_lessons()}
    chosen = [pick_lesson(name, list(lessons))] if name else lessons
    return {folder / lesson / f"{lesson}.ipynb": lessons[lesson] for lesson in chosen}


def fill(folder: Path, renew_start: bool = True) -> None:
    """Add whatever is missing, and bring the checks, the data and the start page up to date."""
    for notebook, released in (notebooks(folder) | {folder / START: _START_PAGE}).items():
        if not notebook.exists():
            write_atomically(notebook, released.read_bytes())
            record(folder, released)
        elif not is_behind(folder, notebook, released):
            record(folder, released)
    for lesson in installed_lessons():
        write_atomically(folder / lesson.name / CHECKS, (lesson / CHECKS).read_bytes())
        renew_data(folder, lesson)
    if renew_start:
        with suppress(UnreadableNotebook):  # a page that is no longer ours is left alone
            _renew_start(folder)


def _renew_start(folder: Path) -> None:
    if not any(cell.id == "progress" for cell in read_cells((folder / START).read_bytes())):
        return
    page = _merged(folder, folder / START, _START_PAGE).notebook
    for cell in page["cells"]:
        if cell["id"] == "progress" and cell.get("cell_type") == "code":
            table = {"text/markdown": progress_table(folder)}
            cell["outputs"] = [{"output_type": "display_data", "data": table, "metadata": {}}]
    write_atomically(folder / START, json.dumps(page, indent=1))
    record(folder, _START_PAGE)


def behind(folder: Path) -> list[Path]:
    """The learner's notebooks that have a newer release."""
    return [mine for mine, released in notebooks(folder).items() if is_behind(folder, mine, released)]


def change(folder: Path, fresh: str | None, update: str | None, in_use: Container[Path]) -> Iterator[str]:
    """Set one lesson aside for `fill` to replace, and update one or, given "", all that are behind."""
    to_restart = [path for path in notebooks(folder, fresh) if path.exists()] if fresh else []
    to_update = []
    if update is not None:
        wanted = notebooks(folder, update) if update else behind(folder)
        to_update = [path for path in wanted if path.exists() and path not in to_restart]
        lessons = [released.parent for released in notebooks(folder, update).values()]
        held_back = [path for lesson in lessons for path in edited_data(folder, lesson)]
        for path in held_back:
            yield (
                f"{path} is not as it was released, so it is left as it is. "
                "For the latest release's, rename yours and run this again."
            )
        if not wanted and not held_back:
            yield "Every lesson is up to date."
    if busy := [path.name for path in [*to_restart, *to_update] if path in in_use]:
        raise CourseError(
            f"JupyterLab still has {', '.join(busy)} open, and would save over the new version. Go to "
            "each there, choose File > Close and Shut Down Notebook, and then run this again."
        )
    for notebook in to_restart:
        yield f"Your earlier work is kept as {notebook.rename(_spare_name(notebook))}."
    for notebook in to_update:
        yield _update(folder, notebook, notebooks(folder)[notebook])


def _update(folder: Path, notebook: Path, released: Path) -> str:
    """Bring the release's text into the learner's notebook, and say what became of it."""
    try:
        merged = _merged(folder, notebook, released)
    except UnreadableNotebook as error:
        raise CourseError(
            f"{notebook.name} {error.cause}. `--fresh {notebook.stem}` makes a new one."
        ) from None
    lines = [f"{notebook.stem} is up to date."]
    if merged.renewed:
        kept = _spare_name(notebook)
        write_atomically(kept, notebook.read_bytes())
        write_atomically(notebook, json.dumps(merged.notebook, indent=1) + "\n")
        lines = [
            f"{notebook.stem}: {counted(merged.renewed, 'cell')} renewed. Your answers and your own cells "
            f"are as they were, and the old file is kept as {kept.name}."
        ]
    if merged.doubled:
        lines.append(
            f"  You had changed {counted(merged.doubled, 'cell')} of those: "
            "your version is above the new one."
        )
    if merged.restarted:
        names = ", ".join(merged.restarted)
        lines.append(f"  The starter text has changed for {names}. You can read it in {released}.")
    record(folder, released)
    return "\n".join(lines)


def _merged(folder: Path, notebook: Path, released: Path) -> Merged:
    content, newer = notebook.read_bytes(), released.read_bytes()
    base = base_of(folder, notebook.stem, read_cells(content), fingerprint(read_cells(newer)))
    return merge(json.loads(content, strict=False), base, json.loads(newer))


def _spare_name(notebook: Path) -> Path:
    names = (notebook.with_stem(f"{notebook.stem}-old-{number}") for number in count(1))
    return next(path for path in names if not path.exists())

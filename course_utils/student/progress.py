"""How far a learner has got, found by checking their saved notebooks."""

from pathlib import Path

from course_utils.errors import CourseError
from course_utils.notebook.cells import read_cells
from course_utils.student.cards import show
from course_utils.student.library import installed_lessons, suite_in
from course_utils.student.notebook_check import check_notebook


def show_progress() -> None:
    """Show how many exercises pass in each saved lesson. Run it on the start page."""
    table = progress_table(Path.cwd())
    show(table, "text/markdown", lambda: table)


def progress_table(folder: Path) -> str:
    rows = ["| Lesson | Exercises passed | Next |", "|:--|:--|:--|"]
    for lesson in installed_lessons():
        link = f"{lesson.name}/{lesson.name}.ipynb"
        released = lesson / f"{lesson.name}.ipynb"
        title = read_cells(released.read_bytes())[0].source.partition("\n")[0].lstrip("# ")
        rows.append(f"| [{title}]({link}) | {_standing(folder / link, released)} |")
    return "\n".join(rows)


def _standing(notebook: Path, released: Path) -> str:
    states = dict.fromkeys(suite_in(released.parent).exercises, "not_attempted")
    try:
        if notebook.read_bytes() != released.read_bytes():
            states = {name: result.state for name, result in check_notebook(notebook).exercises.items()}
    except (CourseError, OSError):
        return f"cannot be checked | for a new copy, `course lab --fresh {released.stem}`"
    left = [name for name, state in states.items() if state != "passed"]
    dots = "".join("●" if state == "passed" else "○" for state in states.values())
    return f"{dots} {len(states) - len(left)} of {len(states)} | {f'`{left[0]}`' if left else 'all done'}"

"""How far a learner has got, found by checking their saved notebooks."""

from pathlib import Path

from course_utils.errors import CourseError
from course_utils.notebook.cells import read_cells
from course_utils.student.cards import show
from course_utils.student.library import installed_lessons, suite_in
from course_utils.student.notebook_check import check_notebook
from course_utils.student.releases import is_behind
from course_utils.student.saved import written_answers


def show_progress() -> None:
    """Show how many exercises pass, and how many questions are answered, in each saved lesson."""
    table = progress_table(Path.cwd())
    show(table, "text/markdown", lambda: table)


def progress_table(folder: Path) -> str:
    rows = ["| Lesson | Progress |", "|:--|:--|"]
    behind = []
    for lesson in installed_lessons():
        link = f"{lesson.name}/{lesson.name}.ipynb"
        released = lesson / f"{lesson.name}.ipynb"
        title = read_cells(released.read_bytes())[0].source.partition("\n")[0].lstrip("# ")
        rows.append(f"| [{title}]({link}) | {_standing(folder / link, released)} |")
        if is_behind(folder, folder / link, released):
            behind.append(lesson.name)
    return "\n".join([*rows, "", newer_release_notice(behind)]).strip()


def newer_release_notice(lessons: list[str]) -> str:
    if not lessons:
        return ""
    return (
        f"There is a newer release of {', '.join(lessons)}. To bring it in and keep your answers, run "
        "`course lab --update` in JupyterLab's terminal (File > New > Terminal)."
    )


def _standing(notebook: Path, released: Path) -> str:
    done = dict.fromkeys(suite_in(released.parent).exercises, False)
    try:
        content = notebook.read_bytes()
        written = written_answers(read_cells(content), released.stem)
        if content != released.read_bytes():
            done = {name: result.is_done for name, result in check_notebook(notebook).exercises.items()}
    except (CourseError, OSError):
        return f"cannot be checked; for a new copy, `course lab --fresh {released.stem}`"
    left = [f"`{name}`" for name, is_done in done.items() if not is_done]
    blank = [f"written question {number}" for number, text in enumerate(written.values(), 1) if not text]
    dots = "".join("●" if is_done else "○" for is_done in done.values())
    lines = [dots, f"{len(done) - len(left)} of {len(done)} exercises pass"]
    if written:
        lines.append(f"{len(written) - len(blank)} of {len(written)} answers written")
    lines.append(f"Next: {[*left, *blank][0]}" if left or blank else "**all done**")
    return "<br>".join(lines)  # one column, as more would not fit a narrow window

"""A course folder: where its files are, as nbgrader's own configuration says."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import URL, make_url
from traitlets.config import Application, Config

from course_utils.errors import CourseError, pick_lesson

CONFIG = "nbgrader_config.py"
_ANY = "<any name>"


@dataclass(frozen=True)
class Course:
    directory: CourseDirectory
    config: Config  # in nbgrader's own commands, `directory.config` lacks what the files set

    @property
    def root(self) -> Path:
        return Path(self.directory.root)

    def _path(self, step: str, student: str, lesson: str) -> Path:
        return Path(self.directory.format_path(step, student, lesson))

    def source(self, lesson: str) -> Path:
        return self._path(self.directory.source_directory, ".", lesson)

    def release(self, lesson: str) -> Path:
        return self._path(self.directory.release_directory, ".", lesson)

    def submitted(self, student: str, lesson: str) -> Path:
        return self._path(self.directory.submitted_directory, student, lesson)

    def autograded(self, student: str, lesson: str) -> Path:
        return self._path(self.directory.autograded_directory, student, lesson)

    def feedback(self, student: str, lesson: str) -> Path:
        return self._path(self.directory.feedback_directory, student, lesson)

    def history(self, student: str, lesson: str) -> Path:
        return self._path("history", student, lesson)

    def lessons(self) -> list[str]:
        """Every assignment in source/, whether a lesson or an ordinary nbgrader one."""
        return [name for name in _fill(self.source(_ANY)) if any(self.source(name).glob("*.ipynb"))]

    def students(self, lesson: str) -> list[str]:
        """Everyone who has a folder for `lesson` in submitted/."""
        return _fill(self.submitted(_ANY, lesson))

    def find_lesson(self, name: str) -> str:
        return pick_lesson(name, self.lessons())

    @property
    def excluded(self) -> set[str]:
        return {student.strip() for student in self.directory.student_id_exclude.split(",")}

    @property
    def database(self) -> URL:
        """nbgrader's default is the folder's path pasted into a URL, where `?` and `%` have meanings."""
        path = os.path.abspath(self.root / "gradebook.db")
        url = self.directory.db_url
        return URL.create("sqlite", database=path) if url == f"sqlite:///{path}" else make_url(url)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the only command that changes submissions or results. May be nested."""
        lock = FileLock(self.root / ".course" / "lock", timeout=2, is_singleton=True)
        try:
            lock.acquire()
        except Timeout:
            raise CourseError("Another command is grading this course. Try again when it ends.") from None
        try:
            yield
        finally:
            lock.release()


def _fill(pattern: Path) -> list[str]:
    """The names that can stand for `_ANY` in a folder's path."""
    star = pattern.parts.index(_ANY)
    parent, rest = Path(*pattern.parts[:star]), pattern.parts[star + 1 :]
    names = os.listdir(parent) if parent.is_dir() else []
    return sorted(n for n in names if not n.startswith(".") and os.path.isdir(os.path.join(parent, n, *rest)))


def open_course(root: Path | None = None) -> Course:
    """The course in `root`, by default the current folder."""
    root = (root or Path.cwd()).resolve()
    if not any((root / name).exists() for name in (CONFIG, "nbgrader_config.json", "source")):
        raise CourseError(f"{root} is not a course folder: it has no {CONFIG} or source/. See `course init`.")
    app = Application(raise_config_file_errors=True)
    try:
        app.load_config_file(CONFIG, [str(root), *jupyter_config_path()])
        config = app.config
        config.CourseDirectory.root = str(root / config.CourseDirectory.get("root", "."))
        return Course(CourseDirectory(config=config), config)
    except Exception as error:
        raise CourseError(f"{CONFIG} cannot be loaded: {type(error).__name__}: {error}") from None

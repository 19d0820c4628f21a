"""A Jupyter Server extension that makes nbgrader's formgrader show the record, in the courses that use it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    if not server.jpserver_extensions.get("nbgrader.server_extensions.formgrader"):
        return
    from course_utils.classroom.formgrader.handlers import attach
    from course_utils.record.course import open_course

    attach()
    with suppress(CourseError, OSError):  # this need not be a course folder, nor one that can be written to
        course = open_course(Path(server.root_dir))
        # Until it is there, the Assignment List shows an error and the formgrader has no Release button.
        exchange = course.root / course.config.Exchange.get("root", "/")
        if exchange.resolve().is_relative_to(course.root):
            exchange.mkdir(exist_ok=True)

"""Opening nbgrader's gradebook."""

from collections.abc import Iterator
from contextlib import contextmanager

from nbgrader.api import Base, Gradebook
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import create_engine, inspect
from sqlalchemy.exc import DatabaseError

from course_utils.classroom.course import Course
from course_utils.errors import CourseError


@contextmanager
def open_gradebook(course: Course) -> Iterator[Gradebook]:
    """The course's gradebook, made if need be. A locked or damaged one is a `CourseError`."""
    url = course.directory.db_url
    try:
        _create(url)
        with Gradebook(url, course.directory.course_id or "default_course") as gradebook:
            yield gradebook
    except DatabaseError as error:
        raise CourseError(
            f"The gradebook cannot be used: {error.orig}. If another program has it open, close that and "
            "run this again; nothing is lost."
        ) from None


def _create(url: str) -> None:
    """nbgrader would run the program `alembic` for this, which is slow, and may not be on the PATH."""
    engine = create_engine(url)
    with engine.begin() as connection:
        if not inspect(connection).get_table_names():
            from alembic.runtime.migration import MigrationContext
            from alembic.script import ScriptDirectory

            MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
            Base.metadata.create_all(connection)
    engine.dispose()

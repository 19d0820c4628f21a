"""Opening the gradebook's database, for one transaction."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import DatabaseError

from course_utils.errors import CourseError
from course_utils.record.course import Course

_PATIENCE = 10  # seconds to wait for another writer


@contextmanager
def transaction(course: Course) -> Iterator[Connection]:
    """All of it is kept, or none. A locked or damaged gradebook is a `CourseError`."""
    _bring_home(course)
    engine = _engine(course.database)
    try:
        with engine.begin() as db:
            yield db
    except (DatabaseError, sqlite3.Error) as error:
        raise CourseError(
            f"The gradebook cannot be used: {getattr(error, 'orig', error)}. If another program has it open, "
            "close that and run this again; nothing is lost."
        ) from None
    finally:
        engine.dispose()


def back_up(course: Course, suffix: str) -> None:
    if (path := _file_of(course.database)) and _is_writable(path):
        _copy(path, path.with_name(path.name + suffix))


def _bring_home(course: Course) -> None:
    """With `?` or `%` in the course's path, format 1 kept the gradebook wherever that URL led."""
    path, astray = _file_of(course.database), _file_of(make_url(f"sqlite:///{course.root}/gradebook.db"))
    is_format_1 = (course.root / ".course" / "secret").exists()
    if is_format_1 and path and astray and astray.is_file() and not path.exists():
        _copy(astray, path)


def _copy(source: Path, target: Path) -> None:
    partial = target.with_name(f"{target.name}.partial")
    partial.unlink(missing_ok=True)
    with closing(sqlite3.connect(source)) as stored, closing(sqlite3.connect(partial)) as copy:
        stored.backup(copy)
    partial.replace(target)


def _file_of(url: URL) -> Path | None:
    return Path(url.database) if url.get_backend_name() == "sqlite" and url.database else None


def _is_writable(path: Path) -> bool:
    return os.access(path.parent, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))


def _engine(url: URL) -> Engine:
    if not (path := _file_of(url)):
        return create_engine(url, isolation_level="SERIALIZABLE")
    engine = create_engine("sqlite://", creator=lambda: _connect(path), poolclass=NullPool)

    @event.listens_for(engine, "begin")
    def _lock_from_the_start(db: Any) -> None:
        db.exec_driver_sql("BEGIN IMMEDIATE")  # or a mark could come between our reading and our writing

    return engine


def _connect(path: Path) -> sqlite3.Connection:
    """A read-only course is worked on as a copy in memory."""
    if _is_writable(path):
        return sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)
    memory = sqlite3.connect(":memory:", isolation_level=None)
    if path.exists():
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as stored:
            stored.backup(memory)
    return memory

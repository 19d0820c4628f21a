"""The formgrader has no setting for any of this, so the methods of its handlers are wrapped."""

import json
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from nbgrader.server_extensions.formgrader.base import BaseHandler, check_xsrf
from tornado import web

from course_utils.classroom.connect import is_connected
from course_utils.classroom.formgrader.api import RecordAPI, refreshed, state_of
from course_utils.errors import CourseError
from course_utils.record.course import Course
from course_utils.record.ledger import secret_of
from course_utils.templating import environment


@cache
def attach() -> None:
    BaseHandler.api = property(_instead(BaseHandler.api.fget, _api))
    BaseHandler.gradebook = property(_instead(BaseHandler.gradebook.fget, _gradebook))
    BaseHandler.write = _instead(BaseHandler.write, _write)
    BaseHandler.write_error = _instead(BaseHandler.write_error, _write_error)
    for handler, method, ours in (
        (apihandlers.GradeHandler, "put", _put_grade),
        (apihandlers.CommentHandler, "put", _put_comment),
        (apihandlers.StudentCollectionHandler, "get", _get_class),
        (handlers.SubmissionHandler, "get", _get_notebook),
    ):
        setattr(handler, method, web.authenticated(check_xsrf(_instead(getattr(handler, method), ours))))


def _instead(theirs: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
    """Any other nbgrader course that this server shows is left as it is."""

    @wraps(theirs)
    def method(handler: Any, *args: Any, **options: Any) -> Any:
        if is_connected(handler.coursedir.parent.config):
            return ours(theirs, handler, *args, **options)
        return theirs(handler, *args, **options)

    return method


def _course(handler: Any) -> Course:
    course = Course(handler.coursedir, handler.coursedir.parent.config)
    handler.coursedir.db_url = course.database.render_as_string(hide_password=False)
    return course


def _api(_theirs: Any, handler: Any) -> RecordAPI:
    handler.coursedir.parent.load_config_file()
    secret_of(_course(handler))  # makes the gradebook, for which nbgrader would need `alembic` on the PATH
    api = RecordAPI(handler.coursedir, handler.authenticator, parent=handler.coursedir.parent)
    api.log_level = handler.log.level
    return api


def _gradebook(theirs: Any, handler: Any) -> Any:
    """nbgrader keeps one session for as long as the server runs, with all that it has ever read."""
    if vars(handler).get("has_read"):
        return theirs(handler)
    handler.has_read = bool(secret_of(_course(handler)))
    (gradebook := theirs(handler)).db.rollback()
    return gradebook


def _grade_of(handler: Any, notebook: Any) -> Any:
    lesson, student = notebook.assignment.assignment.name, notebook.student.id
    handler.gradebook.db.rollback()
    return refreshed(_course(handler), lesson, [student]).get(student)


def _put_grade(put: Any, handler: Any, row: str) -> None:
    put(handler, row)
    _answer_with_state(handler, handler.gradebook.find_grade_by_id, row)


def _put_comment(put: Any, handler: Any, row: str) -> None:
    put(handler, row)
    _answer_with_state(handler, handler.gradebook.find_comment_by_id, row)


def _answer_with_state(handler: Any, find: Callable[[str], Any], row: str) -> None:
    """What was typed becomes a fact at once, and the page is told what the record makes of it."""
    grade = _grade_of(handler, find(row).notebook)
    try:
        answer = find(row).to_dict() | {"standing": grade and _standing(grade)}
    except MissingEntry:  # it was kept with the answer that it was typed for
        raise web.HTTPError(404) from None
    handler.clear()
    handler.write(json.dumps(answer))


def _get_class(_theirs: Any, handler: Any) -> None:
    handler.write(json.dumps(handler.api.get_class()))


def _get_notebook(get: Any, handler: Any, submission: str) -> Any:
    try:
        grade = _grade_of(handler, handler.gradebook.find_submission_notebook_by_id(submission))
        handler.standing = grade and _standing(grade)
    except MissingEntry:
        pass
    return get(handler, submission)


def _standing(grade: Any) -> list[str]:
    if grade.score is None:
        return [state_of(grade)]
    late = f", after {grade.penalty:g} off for being {grade.lateness.describe()}" if grade.penalty else ""
    earlier = [
        f"{key} had {one.doubted.score:g} of {one.doubted.points:g}. Type a score to settle it."
        for key, one in grade.standings.items()
        if one.doubted and one.doubted.score is not None
    ]
    return [f"{grade.score:g} of {grade.max_score:g}{late}. {state_of(grade)}.", *earlier, *grade.remarks]


def _write(write: Any, handler: Any, chunk: Any) -> None:
    if isinstance(chunk, str) and chunk.lstrip().lower().startswith("<!doctype html") and "</body>" in chunk:
        page, end, rest = chunk.rpartition("</body>")
        script = environment(__package__).get_template("additions.html")
        chunk = page + script.render(standing=vars(handler).get("standing")) + end + rest
    write(handler, chunk)


def _write_error(write_error: Any, handler: Any, status: int, **details: Any) -> None:
    error = details.get("exc_info", (None, None))[1]
    if isinstance(error, CourseError):
        handler.finish({"message": str(error)})
    else:
        write_error(handler, status, **details)

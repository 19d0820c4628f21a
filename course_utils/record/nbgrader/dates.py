"""Reconciling the due dates and extensions that are set through nbgrader with those in deadlines.toml."""

from collections.abc import Iterable
from datetime import UTC, datetime

from course_utils.errors import CourseError
from course_utils.record.assignment import Assignment
from course_utils.record.deadlines import Dates, Deadline
from course_utils.record.facts import Ruling
from course_utils.record.nbgrader.rows import Shown
from course_utils.record.policy import DEADLINES, edit_policy


def take_date(
    assignment: Assignment, deadline: Deadline, student: str, seconds: float | None, shown: Shown | None
) -> Ruling:
    """The fact for a date that has changed in nbgrader. It also replaces the file's, if that has one."""
    policy, ours = deadline.policy, deadline.dates.get(student)
    if shown and ours != seconds and (student in policy.extensions if student else policy.due):
        if ours != shown.date:
            what = f"{student}'s extension" if student else "the due date"
            raise CourseError(
                f"Both {DEADLINES} and nbgrader have changed {what} of {assignment.name}. "
                f"Take it out of {DEADLINES}, and then set it with `course deadline`."
            )
        if student:
            length = f"{seconds / 60:f} minutes" if seconds else "none"
            edit_policy(assignment.course, assignment.name, {}, {student: length})
        else:
            due = seconds and datetime.fromtimestamp(seconds, policy.zone or UTC).isoformat(" ")
            edit_policy(assignment.course, assignment.name, {"due": due or "none"}, {})
    return Ruling("date", "", "" if seconds is None else repr(seconds), student)


def dates_taken(rulings: Iterable[Ruling]) -> Dates:
    return {r.student: float(r.decision) if r.decision else None for r in rulings if r.matter == "date"}

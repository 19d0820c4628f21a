"""Who is late and what it costs, from deadlines.toml and from what was set through nbgrader."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

from nbgrader.api import Assignment, Grade, Gradebook, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import Column, Float, MetaData, String, Table, func, inspect, select, update

from course_utils.classroom.course import Course
from course_utils.classroom.identity import Identity, read_identities
from course_utils.classroom.policy import Policy, read_policy
from course_utils.classroom.timestamps import TIMESTAMP, read_time, show_duration
from course_utils.errors import CourseError, did_you_mean

# Each due date and extension that deadlines.toml has put in the gradebook, with the value that it displaced,
# in seconds. This tells ours from nbgrader's own, which comes back when ours is removed. It is a table so
# that it changes in the same transaction.
_WRITTEN = Table(
    "course_utils_deadline",
    MetaData(),
    Column("lesson", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("ours", Float),
    Column("displaced", Float),
)
_CLASS = ""  # in place of a student: the due date itself


@dataclass(frozen=True)
class Lateness:
    late: bool = False  # by the clock if that can be told, and else by the LMS's flag
    by: timedelta | None = None  # None unless both the due date and the time of handing in are known
    handed_in: datetime | None = None
    due: datetime | None = None  # with the student's extension
    share_lost: float | None = 0  # from 0 to 1; None if `problem` keeps it from being known
    problem: str = ""  # why the time of handing in cannot be read

    def describe(self) -> str:
        """`late by 2 hours`; just `late` where the LMS gives only a flag; nothing if not late."""
        return f"late by {show_duration(self.by)}" if self.by else "late" if self.late else ""


@dataclass(frozen=True)
class Deadline:
    policy: Policy
    due: datetime | None  # in UTC
    extensions: dict[str, timedelta]
    nbgraders: dict[str, float]  # what was set through nbgrader, in the form of `_WRITTEN`

    def due_for(self, student: str) -> datetime | None:
        return self.due + self.extensions.get(student, timedelta()) if self.due else None

    def lateness(self, student: str, folder: Path, identity: Identity) -> Lateness:
        """For the submission in `folder`. Its timestamp.txt comes before the LMS's clock."""
        due, zone = self.due_for(student), self.policy.zone
        try:
            handed_in = read_timestamp(folder, zone)
            if handed_in is None and identity.handed_in and (due or zone):
                handed_in = _lms_time(identity, zone)
        except CourseError as error:
            matters = due is not None and self.policy.percent_per_day > 0
            return Lateness(identity.late, due=due, share_lost=None if matters else 0, problem=str(error))
        if handed_in is None or due is None:
            return Lateness(identity.late, handed_in=handed_in, due=due)
        by = max(handed_in - due, timedelta())
        return Lateness(bool(by), by, handed_in, due, self.policy.share_lost(by))


def read_timestamp(folder: Path, local: tzinfo | None) -> datetime | None:
    """When the work in `folder` was collected. With no zone it is in UTC, as nbgrader writes it."""
    path = folder / TIMESTAMP
    if path.is_symlink() or not path.is_file():
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(200)
    try:
        return read_time(text, UTC, local).astimezone(UTC)
    except CourseError as error:
        raise CourseError(f"{TIMESTAMP}: {error}") from None


def _lms_time(identity: Identity, zone: tzinfo | None) -> datetime:
    try:
        return read_time(identity.handed_in, zone).astimezone(UTC)
    except CourseError as error:
        advice = "" if zone else " Set it with `course deadline --timezone`."
        raise CourseError(f"{identity.lms}'s time {error}{advice}") from None


def read_deadline(course: Course, lesson: str, gradebook: Gradebook) -> Deadline:
    policy, theirs = read_policy(course, lesson), _set_through_nbgrader(lesson, gradebook)
    seconds = policy.due.timestamp() if policy.due else theirs.get(_CLASS)
    due = None if seconds is None else datetime.fromtimestamp(seconds, UTC)
    extensions = {student: timedelta(seconds=s) for student, s in theirs.items() if student != _CLASS}
    if due:
        for student, granted in policy.extensions.items():
            # Days are added on the wall clock, so 23:59 stays 23:59 when the clocks change.
            until = granted if isinstance(granted, datetime) else due.astimezone(policy.zone or UTC) + granted
            extensions[student] = max(until.astimezone(UTC) - due, timedelta())
    return Deadline(policy, due, extensions, theirs)


def _set_through_nbgrader(lesson: str, gradebook: Gradebook) -> dict[str, float]:
    db = gradebook.db
    extensions = select(SubmittedAssignment.student_id, SubmittedAssignment.extension).join(Assignment)
    rows = db.execute(extensions.where(Assignment.name == lesson))
    values = {student: extension.total_seconds() for student, extension in rows if extension is not None}
    if due := db.scalar(select(Assignment.duedate).where(Assignment.name == lesson)):
        values[_CLASS] = due.replace(tzinfo=UTC).timestamp()
    if inspect(db.connection()).has_table(_WRITTEN.name):
        for row in db.execute(_WRITTEN.select().where(_WRITTEN.c.lesson == lesson)):
            if values.get(row.student) == row.ours:
                values[row.student] = row.displaced
    return {key: value for key, value in values.items() if value is not None}


def apply_deadlines(course: Course, lesson: str, gradebook: Gradebook) -> dict[str, str]:
    """Write the due date, timestamps, extensions and penalties into the gradebook, and commit.

    Returns what is wrong with each student's time that cannot be read.
    """
    db, deadline = gradebook.db, read_deadline(course, lesson, gradebook)
    assignment = db.scalar(select(Assignment.id).where(Assignment.name == lesson))
    if assignment is None:
        return {}
    identities, zone = read_identities(course, lesson), deadline.policy.zone
    ours = {_CLASS: deadline.policy.due.timestamp()} if deadline.policy.due else {}
    problems, submissions, shares = {}, [], {}
    rows = select(SubmittedAssignment.id, SubmittedAssignment.student_id).filter_by(assignment_id=assignment)
    for key, student in db.execute(rows).all():
        folder, extension = course.submitted(student, lesson), deadline.extensions.get(student)
        row = {"id": key, "extension": extension}
        if extension is not None and deadline.due and student in deadline.policy.extensions:
            ours[student] = extension.total_seconds()
        if folder.is_dir():
            lateness = deadline.lateness(student, folder, identities.get(student, Identity()))
            shares[key] = lateness.share_lost or 0
            if lateness.problem:
                problems[student] = lateness.problem
            # The formgrader calls work ungraded unless this is what timestamp.txt says, or None without one.
            row["timestamp"] = None if lateness.problem else _naive(read_timestamp(folder, zone))
        submissions.append(row)
    scores = (
        select(SubmittedNotebook.id, SubmittedNotebook.assignment_id, func.sum(Grade.score))
        .join(Grade)
        .join(SubmittedAssignment)
        .where(SubmittedAssignment.assignment_id == assignment)
        .group_by(SubmittedNotebook.id)
    )
    penalties = [
        {"id": notebook, "late_submission_penalty": penalty(score, shares[key]) or None}
        for notebook, key, score in db.execute(scores)
        if key in shares
    ]
    db.execute(update(Assignment), [{"id": assignment, "duedate": _naive(deadline.due)}])
    db.execute(update(SubmittedAssignment), submissions)
    db.execute(update(SubmittedNotebook), penalties)
    _WRITTEN.create(db.connection(), checkfirst=True)
    db.execute(_WRITTEN.delete().where(_WRITTEN.c.lesson == lesson))
    if ours:
        written = [(lesson, key, value, deadline.nbgraders.get(key)) for key, value in ours.items()]
        db.execute(_WRITTEN.insert(), [dict(zip(_WRITTEN.c.keys(), row, strict=True)) for row in written])
    db.commit()
    return problems


def describe_deadline(course: Course, lesson: str, gradebook: Gradebook) -> str:
    """The due date, the policy, each extension, and who is late."""
    deadline, identities = read_deadline(course, lesson, gradebook), read_identities(course, lesson)
    policy, students = deadline.policy, course.students(lesson)

    def show(moment: datetime | None) -> str:
        return f"{moment.astimezone(policy.zone or UTC):%a %Y-%m-%d %H:%M:%S %Z}" if moment else "not set"

    origin = ", set through nbgrader" if deadline.due and not policy.due else ""
    rule = f"{policy.percent_per_day:g}% of the score for each day begun, at most {policy.cap:g}%"
    grace = f", after {show_duration(policy.grace)} of grace" if policy.grace else ""
    lines = [
        f"Due: {show(deadline.due)}{f' ({policy.zone})' if policy.zone else ''}{origin}",
        f"Late penalty: {rule + grace if policy.percent_per_day else 'none'}",
    ]
    for student in sorted(deadline.extensions.keys() | policy.extensions.keys()):
        unknown = f". Nobody with this id has handed in.{did_you_mean(student, students)}"
        until = show(deadline.due_for(student)) if deadline.due else "waits for a due date"
        lines.append(f"Extension for {student}: {until}{'' if student in students else unknown}")
    untimed = 0
    for student in students:
        late = deadline.lateness(
            student, course.submitted(student, lesson), identities.get(student, Identity())
        )
        untimed += not (late.handed_in or late.problem)
        if late.problem or late.late:
            cost = f", loses {100 * late.share_lost:g}%" if late.share_lost else ""
            lines.append(f"  {student}: {late.problem or late.describe() + cost}")
    if untimed and deadline.due:
        lines.append(f"{untimed} of {len(students)} submissions came with no time, and lose nothing.")
    return "\n".join(lines)


def penalty(score: float, share_lost: float) -> float:
    return round(max(score, 0) * share_lost, 6)


def _naive(moment: datetime | None) -> datetime | None:
    """A UTC time as the gradebook holds it."""
    return moment.replace(tzinfo=None) if moment else None

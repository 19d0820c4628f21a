"""Who is late and what it costs, from deadlines.toml and from what was set through nbgrader."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dateutil import tz

from course_utils.errors import CourseError, did_you_mean
from course_utils.record.facts import EVERYONE, Attempt
from course_utils.record.policy import Policy
from course_utils.record.timestamps import TIMESTAMP, read_time, show_duration

Dates = Mapping[str, float | None]  # in seconds: each student's extension, and for EVERYONE the due date
NO_PENALTY = "no penalty"  # a ruling on an attempt's time


@dataclass(frozen=True)
class Lateness:
    late: bool = False  # by the clock if that can be told, and else by the LMS's flag
    by: timedelta | None = None  # None unless both the due date and the time of handing in are known
    handed_in: datetime | None = None
    due: datetime | None = None  # with the student's extension
    share_lost: float | None = 0  # from 0 to 1; None if `problem` keeps it from being known
    problem: str = ""  # why the time of handing in is not known

    def describe(self) -> str:
        """`late by 2 hours`; just `late` where the LMS gives only a flag; nothing if not late."""
        return f"late by {show_duration(self.by)}" if self.by else "late" if self.late else ""


@dataclass(frozen=True)
class Deadline:
    policy: Policy
    due: datetime | None  # in UTC
    extensions: dict[str, timedelta]

    @classmethod
    def of(cls, policy: Policy, nbgraders: Dates) -> "Deadline":
        """What was set through nbgrader counts where the policy is silent."""
        seconds = policy.due.timestamp() if policy.due else nbgraders.get(EVERYONE)
        due = None if seconds is None else datetime.fromtimestamp(seconds, UTC)
        extensions = {s: timedelta(seconds=length) for s, length in nbgraders.items() if s and length}
        for student, granted in policy.extensions.items():
            if due:  # Days are added on the wall clock, so 23:59 stays 23:59 when the clocks change.
                start = due.astimezone(policy.zone or UTC)
                until = granted if isinstance(granted, datetime) else start + granted
                extensions[student] = max(until.astimezone(UTC) - due, timedelta())
        return cls(policy, due, extensions)

    @property
    def dates(self) -> Dates:
        lengths = {student: length.total_seconds() for student, length in self.extensions.items()}
        return {EVERYONE: self.due.timestamp() if self.due else None, **lengths}

    def due_for(self, student: str) -> datetime | None:
        return self.due + self.extensions.get(student, timedelta()) if self.due else None

    def lateness(self, attempt: Attempt, ruling: str | None = None) -> Lateness:
        """`ruling` is the time that the instructor gave, which comes before all others."""
        due, flag = self.due_for(attempt.student), attempt.identity.late
        unknown = None if due and self.policy.penalises else 0
        try:
            handed_in = None if ruling == NO_PENALTY else self._handed_in(attempt, ruling)
        except CourseError as error:
            return Lateness(bool(flag), due=due, share_lost=unknown, problem=str(error))
        if handed_in and due:
            by = max(handed_in - due, timedelta())
            return Lateness(bool(by), by, handed_in, due, self.policy.share_lost(by))
        if unknown is None and flag is not False and not (ruling or self.policy.leaves_untimed):
            problem = "the LMS flags it as late, but gives no time" if flag else "it came with no time"
            return Lateness(bool(flag), due=due, share_lost=None, problem=problem)
        return Lateness(bool(flag), handed_in=handed_in, due=due)

    def _handed_in(self, attempt: Attempt, ruling: str | None) -> datetime | None:
        zone, who = self.policy.zone, attempt.identity
        if attempt.timestamp is not None and not ruling:
            try:
                moment = read_time(attempt.timestamp, UTC, zone).astimezone(UTC)  # as nbgrader writes it
            except CourseError as error:
                raise CourseError(f"{TIMESTAMP}: {error}") from None
            self._require_a_sure_due_date(attempt.timestamp.split()[-1], moment, attempt.student)
            return moment
        if not (text := ruling or who.handed_in) or not (self.due or zone):
            return None
        try:
            return read_time(text, zone, zone).astimezone(UTC)
        except CourseError as error:
            advice = "" if zone else " Set it with `course deadline --timezone`."
            whose = "The given" if ruling else f"{who.lms}'s"
            raise CourseError(f"{whose} time {error}{advice}") from None

    def _require_a_sure_due_date(self, zone: str, moment: datetime, student: str) -> None:
        """nbgrader stores a due date in a zone that it does not know, such as PST, as if it were in UTC."""
        due = self.due_for(student)
        if (
            not due
            or self.policy.due
            or not zone.isalpha()
            or zone.upper() in ("Z", "AM", "PM")
            or tz.gettz(zone)
        ):
            return
        other = read_time(f"{due:%Y-%m-%d %H:%M:%S} {zone}", UTC, self.policy.zone)
        if moment > min(due, other):
            raise CourseError(
                f"nbgrader's due date may be in {zone} or in UTC. Set it with `course deadline --due`."
            )

    def penalty(self, student: str, lateness: Lateness, scores: Iterable[float]) -> float:
        """`scores` are by notebook, which is how nbgrader's plug-ins are asked."""
        plugin = self.policy.plugin
        if plugin and lateness.by and lateness.by > self.policy.grace:
            seconds = lateness.by.total_seconds()
            return round(sum(min(max(plugin(student, s, seconds) or 0, 0), max(s, 0)) for s in scores), 6)
        return round(max(sum(scores), 0) * (lateness.share_lost or 0), 6)

    def describe(self, students: Mapping[str, Lateness]) -> str:
        """The due date, the policy, each extension, and who is late."""
        policy = self.policy

        def show(moment: datetime | None) -> str:
            return f"{moment.astimezone(policy.zone or UTC):%a %Y-%m-%d %H:%M:%S %Z}" if moment else "not set"

        origin = ", set through nbgrader" if self.due and not policy.due else ""
        lines = [f"Due: {show(self.due)}{f' ({policy.zone})' if policy.zone else ''}{origin}"]
        lines.append(f"Late penalty: {policy.describe()}")
        for student in sorted(self.extensions.keys() | policy.extensions.keys()):
            until = show(self.due_for(student)) if self.due else "waits for a due date"
            line = f"Extension for {student}: {until}"
            if student not in students:
                line += f". Nobody with this id has handed in.{did_you_mean(student, students)}"
            lines.append(line)
        for student, late in students.items():
            if late.problem or late.late:
                cost = f", loses {100 * late.share_lost:g}%" if late.share_lost else ""
                lines.append(f"  {student}: {late.problem or late.describe() + cost}")
        return "\n".join(lines)

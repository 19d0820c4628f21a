"""deadlines.toml: each lesson's due date, late policy and extensions."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

import tomlkit

from course_utils.errors import CourseError, did_you_mean
from course_utils.files import read_toml, write_atomically
from course_utils.record.course import Course
from course_utils.record.timestamps import NoZone, read_duration, read_time, read_zone, show_duration

DEADLINES = "deadlines.toml"
_KEYS = ("due", "timezone", "grace", "percent_per_day", "cap", "untimed", "extensions")
_PREAMBLE = "# Edit this by hand or with `course deadline`. Scores follow it without being graded again.\n"


@dataclass(frozen=True)
class Policy:
    due: datetime | None = None
    zone: tzinfo | None = None
    grace: timedelta = timedelta()
    percent_per_day: float = 0
    cap: float = 100
    extensions: dict[str, timedelta | datetime] = field(default_factory=dict)  # extra time, or a new date
    leaves_untimed: bool = False  # the LMS applies any penalty on work that came with no time
    plugin: Callable[[str, float, float], float | None] | None = None  # the course's own, for nbgrader

    @property
    def penalises(self) -> bool:
        return bool(self.percent_per_day and self.cap) or self.plugin is not None

    def describe(self) -> str:
        if not self.penalises:
            return "none"
        rule = f"{self.percent_per_day:g}% of the score for each day begun, at most {self.cap:g}%"
        rule = "as the course's late plug-in says" if self.plugin else rule
        rule += f", after {show_duration(self.grace)} of grace" if self.grace else ""
        return rule + ("; work with no time is left to the LMS" if self.leaves_untimed else "")

    def share_lost(self, late_by: timedelta) -> float:
        """From 0 to 1. Past the grace period, every day begun since the due date counts."""
        if late_by <= self.grace:
            return 0
        return min(self.cap, self.percent_per_day * math.ceil(late_by / timedelta(days=1))) / 100


def read_policy(course: Course, lesson: str) -> Policy:
    settings = read_toml(course.root / DEADLINES)
    lessons = course.lessons()
    for name, table in settings.items():
        if not isinstance(table, dict):
            raise CourseError(f"{DEADLINES}: {name} must stand under a lesson's heading, such as [{lesson}].")
        if name not in lessons:
            raise CourseError(f"{DEADLINES}: [{name}] is not a lesson.{did_you_mean(name, lessons)}")
    table = settings.get(lesson, {})
    if course.config.get("LateSubmissionPlugin", {}).get("penalty_method") == "zero":
        table = {"percent_per_day": 100, **table}
    try:
        policy = _policy(table)
    except CourseError as error:
        raise CourseError(f"{DEADLINES}, [{lesson}]: {error}") from None
    if "plugin_class" not in course.config.get("AssignLatePenalties", {}):
        return policy
    if "percent_per_day" in settings.get(lesson, {}):
        raise CourseError(
            f"Both AssignLatePenalties.plugin_class and {DEADLINES} set a late penalty. Remove one."
        )
    return replace(policy, percent_per_day=0, plugin=_plugin(course))


def _plugin(course: Course) -> Callable[[str, float, float], float | None]:
    from nbgrader.preprocessors import AssignLatePenalties

    sys.path.append(str(course.root))  # nbgrader's guide puts the plug-in's file there
    try:
        step = AssignLatePenalties(config=course.config)
        step.init_plugin()
    except Exception as error:
        raise CourseError(f"AssignLatePenalties.plugin_class cannot be loaded: {error}") from None
    finally:
        sys.path.remove(str(course.root))
    return step.plugin_inst.late_submission_penalty


def edit_policy(
    course: Course, lesson: str, changes: Mapping[str, str], extensions: Mapping[str, str]
) -> None:
    """Set these values, or remove those that are `none`. Comments stay, and nothing invalid is written."""
    path = course.root / DEADLINES
    read_toml(path)  # for its errors
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else _PREAMBLE)
    table = document.setdefault(lesson, tomlkit.table())
    _update(table, changes)
    if extensions:
        _update(table.setdefault("extensions", tomlkit.table()), extensions)
    _policy(table.unwrap())
    write_atomically(path, tomlkit.dumps(document))


def _update(table: Any, changes: Mapping[str, str]) -> None:
    if not isinstance(table, dict):
        raise CourseError(f"{DEADLINES} has the value {table} where a [heading] belongs.")
    for key, value in changes.items():
        if value.lower() == "none":
            table.pop(key, None)
        elif value.isdecimal():
            table[key] = int(value)
        else:
            table[key] = value


def _policy(table: dict[str, Any]) -> Policy:
    for key in table.keys() - _KEYS:
        raise CourseError(f"{key} is not one of {', '.join(_KEYS)}.{did_you_mean(key, _KEYS)}")
    zone = read_zone(str(table["timezone"])) if "timezone" in table else None
    due = _time("the due date", table["due"], zone) if "due" in table else None
    zone = zone or (due.tzinfo if due else None)
    grace = read_duration(str(table.get("grace") or "0 minutes"))
    if grace is None:
        raise CourseError(f'the grace period {table["grace"]!r} needs a unit, as in "15 minutes".')
    granted = table.get("extensions", {})
    if not isinstance(granted, dict) or any(isinstance(value, dict) for value in granted.values()):
        raise CourseError('extensions are lines such as "s001" = "2 days", with the id in quotes.')
    extensions = {student: _extension(student, value, zone) for student, value in granted.items()}
    if str(table.get("untimed", "lms")).lower() != "lms":
        raise CourseError(f'untimed can only be "lms", not {table["untimed"]!r}.')
    rates = _percent(table, "percent_per_day", 0), _percent(table, "cap", 100)
    return Policy(due, zone, grace, *rates, extensions, "untimed" in table)


def _extension(student: str, value: object, zone: tzinfo | None) -> timedelta | datetime:
    if (length := read_duration(str(value))) is not None:
        return length
    return _time(f'the extension for {student} must be a length such as "2 days" or a date, but', value, zone)


def _time(what: str, value: object, zone: tzinfo | None) -> datetime:
    text = value.isoformat() if isinstance(value, date) else str(value)
    try:
        return read_time(text, zone, zone, day=True)
    except CourseError as error:
        advice = " Set the timezone, such as America/New_York." if isinstance(error, NoZone) else ""
        raise CourseError(f"{what} {error}{advice}") from None


def _percent(table: dict[str, Any], key: str, default: float) -> float:
    text = str(table.get(key, default))
    try:
        if 0 <= (percent := float(text.removesuffix("%"))) <= 100:
            return percent
    except ValueError:
        pass
    raise CourseError(f"{key} must be a percentage from 0 to 100, not {text!r}.")

"""Reading times as people and programs write them. What could mean two instants is refused, by name."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser, tz

from course_utils.errors import CourseError, did_you_mean

TIMESTAMP = "timestamp.txt"

# Hours from UTC. CST, IST, AST and BST are absent because each names several zones.
_ABBREVIATIONS = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8,
    "HST": -10, "JST": 9, "KST": 9, "HKT": 8, "SGT": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
_NAMED = re.compile(r"(?P<time>.*:\d\d.*?)\s*(?<![a-z/_])(?![ap]m$)(?P<zone>[a-z]+(/[a-z][\w+-]*)*)", re.I)
_UNITS = {"weeks": 604800, "days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
_AMOUNT = r"(\d{1,6}(?:\.\d+)?)\s*(w|weeks?|d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)[\s,]*"


class NoZone(CourseError):
    """The time would be sure if a zone were set."""


def read_zone(name: str) -> tzinfo:
    """The zone with this name in the tz database, in any letter case."""
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        known = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() in known:
        return ZoneInfo(known[name.lower()])
    advice = did_you_mean(name, known.values()) or " Name one such as America/New_York."
    raise CourseError(f"{name!r} is not a time zone.{advice}")


def read_time(
    text: str, default: tzinfo | None, local: tzinfo | None = None, *, day: bool = False
) -> datetime:
    """The instant that `text` names.

    `default` is the zone of a time that gives none, and `local` settles an abbreviation such as CST. With
    `day`, a date alone means its last second.
    """
    text = " ".join(text.split())
    # dateutil would read GMT-8 as POSIX does, with the opposite sign.
    clock = re.sub(r"(?i)(UTC|GMT)(?=[+-]\d)", "", text)
    clock = re.sub(r"(:\d\d) ([A-Z]{3,4}) (\d{4})$", r"\1 \3 \2", clock)  # as `date` prints it
    named = _NAMED.fullmatch(clock)
    try:
        moment = _read_clock(named["time"] if named else clock, day)
        if moment.tzinfo is None:
            zone = _zone_called(named["zone"], moment.year, local) if named else default
            if zone is None:
                raise NoZone("has no time zone")
            moment = moment.replace(tzinfo=zone)
            if tz.datetime_ambiguous(moment) or not tz.datetime_exists(moment):
                raise CourseError(
                    "falls in the hour when the clocks change, so it needs an offset like -0800"
                )
        moment.astimezone(UTC)  # an impossible offset fails only when it is used
    except CourseError as error:
        raise type(error)(f"{text[:60]!r} {str(error).rstrip('.')}.") from None
    except (ValueError, OverflowError):
        raise CourseError(f"{text[:60]!r} is not a time such as 2030-01-31 23:59 -0800.") from None
    return moment


def _read_clock(text: str, day: bool) -> datetime:
    if re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?$", text):
        return datetime.fromisoformat(text)

    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if name and offset is None:
            raise ValueError(name)
        return None if offset is None else timezone(timedelta(seconds=offset))

    # What the text leaves out or leaves open shows as a difference between two readings.
    one = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=zone)
    swap = not re.match(r"\d{4}", text)
    other = parser.parse(text, default=datetime(2004, 3, 2, 1), tzinfos=zone, dayfirst=swap)
    if one.year != other.year:
        raise ValueError(text)
    if one.date() != other.date():
        raise CourseError("could be more than one date: write it as year-month-day")
    if one.hour == other.hour:
        return one
    if not day:
        raise CourseError("has no time of day")
    return datetime.combine(one, time(23, 59, 59))


def _zone_called(name: str, year: int, local: tzinfo | None) -> tzinfo:
    if "/" in name:
        try:
            return read_zone(name)
        except CourseError as error:
            raise CourseError(f"cannot be read: {error}") from None
    for month in (1, 7):
        season = datetime(year, month, 1, tzinfo=local)
        if season.tzname() == name.upper():
            return timezone(season.utcoffset() or timedelta())
    if name.upper() not in _ABBREVIATIONS:
        raise CourseError(f"is ambiguous: {name} does not name one time zone, as an offset like -0800 would")
    return timezone(timedelta(hours=_ABBREVIATIONS[name.upper()]))


def read_duration(text: str) -> timedelta | None:
    """The length of `2 days` or `1h 30m`, or None if `text` is not of that form."""
    text = text.strip().lower()
    if not re.fullmatch(f"(?:{_AMOUNT})+", text):
        return None
    seconds = {unit[0]: size for unit, size in _UNITS.items()}
    return timedelta(seconds=sum(float(n) * seconds[unit[0]] for n, unit in re.findall(_AMOUNT, text)))


def show_duration(length: timedelta) -> str:
    """Its two largest units, such as `1 day 3 hours`."""
    rest, parts = max(1, round(length.total_seconds())), []
    for unit, size in _UNITS.items():
        count, rest = divmod(rest, size)
        if count:
            parts.append(f"{count} {unit[:-1] if count == 1 else unit}")
    return " ".join(parts[:2])

"""When each student handed in, from Moodle's grading worksheet or from a table of students and times."""

import re
from collections.abc import Collection, Mapping
from datetime import UTC, tzinfo
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.lms import moodle
from course_utils.lms.dates import in_english
from course_utils.lms.fill import row_keys
from course_utils.lms.roster import Roster, StudentRow, login_keys, match
from course_utils.lms.sheet import Row, Sheet, cell, read_sheet, with_columns
from course_utils.record.facts import Attempt
from course_utils.record.identity import Identity
from course_utils.record.ledger import Ledger
from course_utils.record.timestamps import read_time

_STUDENT = ("student", "student id", "id", "user id", "username", "login", "email", "email address", "name")
_TIME = ("handed in", "submitted at", "submission date", "submission time", "timestamp", "time", "submitted")
_EXPECTED = "a Moodle grading worksheet, or a table with the columns student and time"
_plain_header = with_columns(_STUDENT, (*_TIME, "date"))


def sent_apart(ledger: Ledger) -> set[str]:
    """The students whose work came as plain files, in place of what an LMS had from them."""
    students = set()
    for student, log in ledger.of(Attempt).items():
        current = ledger.attempts(student).current
        sources = {one.identity.lms for one in log if one.source and current and one.work == current.work}
        if current and current.identity.lms and sources == {""}:
            students.add(student)
    return students


def read_times(
    path: Path, identities: Mapping[str, Identity], zone: tzinfo | None = None, apart: Collection[str] = ()
) -> dict[str, str]:
    """Each student's time, as text that `read_time` reads. Those for whom the file has none are left out.

    So are those `apart`, if it is Moodle's: its time is that of other work.
    """
    sheet = read_sheet(path, _find_header, _EXPECTED)
    columns: list[int | None]
    if _plain_header([sheet.header]) is None:
        roster = moodle.worksheet(sheet)
        rows, columns = roster.rows, [_submission_column(roster)]
        keys = {student: row_keys("moodle", roster, student, who) for student, who in identities.items()}
    else:
        rows, columns = _plain_rows(sheet)
        apart = ()  # the instructor's own table is for whatever work counts
        keys = {student: _plain_keys(student, who) for student, who in identities.items()}
    found, times = match(rows, keys), {}
    if found.unclear:
        raise CourseError(
            f"{path.name} has several rows for {found.unclear[0]}, or one that also fits another."
        )
    for student, (row, *_) in found.rows.items():
        if text := in_english(" ".join(cell(row.cells, column) for column in columns).strip("- ")):
            try:
                read_time(text, UTC, zone)
            except CourseError as error:
                raise CourseError(f"In {path.name}, the time of {student}: {error}") from None
            times[student] = text
    if identities and not times:
        raise CourseError(f"{path.name} has a time for none of the students, such as {min(identities)}.")
    return {student: time for student, time in times.items() if student not in apart}


def _find_header(rows: list[Row]) -> int | None:
    top = _plain_header(rows)
    return moodle.find_header(rows) if top is None else top


def _submission_column(roster: Roster) -> int:
    """In every language it is the first of two columns of times. The second is the grade's."""
    sheet = roster.sheet
    if (column := sheet.column("Last modified (submission)")) is not None:
        return column
    dated = [
        number
        for number in range(roster.columns[0].number + 2, len(sheet.header))
        if all(re.fullmatch(r"-|.{4,60}\d:\d\d.{0,10}", cell(row.cells, number)) for row in roster.rows)
    ]
    if len(dated) < 2:
        raise CourseError(f"{sheet.name} has no column 'Last modified (submission)'.")
    return dated[0]


def _plain_rows(sheet: Sheet) -> tuple[list[StudentRow], list[int | None]]:
    """The rows, and the column of times, or those of dates and of times of day."""
    names = [sheet.column(title) for title in _STUDENT]
    rows = [StudentRow(row, "", login_keys(*(cell(row, column) for column in names))) for row in sheet.rows]
    date, time = sheet.column("date", "submission date"), sheet.column("time", "submission time")
    if date is not None and time is not None:
        return rows, [date, time]
    return rows, [sheet.column(*_TIME, "date")]


def _plain_keys(student: str, who: Identity) -> list[str]:
    # A Moodle id is a number for one assignment, which a table of students would not go by.
    known = (student, "" if who.lms == "Moodle" else who.id, who.login, who.name)
    return [key for name in known for key in sorted(login_keys(name), key=len, reverse=True)]

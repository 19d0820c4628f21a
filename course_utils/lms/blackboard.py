"""The sheet that Blackboard's Grade Center or gradebook downloads."""

import re
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.lms.roster import EXCUSED, Column, Roster, StudentRow, login_keys
from course_utils.lms.sheet import Row, cell, read_sheet, with_columns

# Such as `Quiz [Total Pts: 1,000 Score] |664617`, whose words are translated.
_TITLE = re.compile(
    r"(?s)(?P<name>.*?)(?:\[[^\[\]:]*: *(?P<up_to>[^\[\]\d]*)(?P<most>\d[\d.,]*) *(?P<shown>[^\[\]]*)\] *)?"
    r"\| *(?P<id>\d+)\s*"
)
_NOT_POINTS = {"percentage", "letter", "text", "complete/incomplete"}


def read_blackboard(path: Path) -> Roster:
    sheet = read_sheet(path, _find_header, "a Blackboard grade download, with the column Username")
    user = sheet.column("Username")
    user = 2 if user is None else user  # in every language it follows the two names
    others = sheet.column("Student ID")
    rows = [
        StudentRow(row, name, {f"id {name.casefold()}", *login_keys(name, cell(row, others))})
        for row in sheet.rows
        if (name := cell(row, user))
    ]
    titles = ((number, _TITLE.fullmatch(title[:1000])) for number, title in enumerate(sheet.header))
    columns = [_column(number, found) for number, found in titles if found and not found["up_to"]]
    if not columns:
        raise CourseError(f"{sheet.name} has no assignment's column, whose title ends like |664617.")
    return Roster(sheet, rows, columns, lambda who: [f"id {who.id.casefold()}"], {"exempt": EXCUSED})


def _column(number: int, title: re.Match) -> Column:
    shown, most = (title["shown"] or "").strip(), title["most"] or ""
    if shown == "Score" and "Total Pts" in title[0]:  # in English, a comma marks thousands
        most = most.replace(",", "")
    fault = f"shows {shown}. Set its primary display to Score" if shown.lower() in _NOT_POINTS else ""
    return Column(number, title["name"], title["id"], most, fault)


def _find_header(rows: list[Row]) -> int | None:
    if (top := with_columns("Username")(rows)) is not None:
        return top
    return next((n for n, row in enumerate(rows) if any(_TITLE.fullmatch(t[:1000]) for t in row[3:])), None)

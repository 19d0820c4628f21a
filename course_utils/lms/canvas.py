"""The sheet that Canvas's gradebook exports."""

import re
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.lms.names import canvas_slug
from course_utils.lms.roster import EXCUSED, Column, Roster, StudentRow, login_keys
from course_utils.lms.sheet import Row, cell, read_number, read_sheet, with_columns, words
from course_utils.record.identity import Identity

_KEPT = {"ex": EXCUSED, "n/a": "Not assigned in Canvas, so not filled in"}


def read_canvas(path: Path) -> Roster:
    header = with_columns(("Student", "LastName"), "ID", "Section")
    sheet = read_sheet(path, header, "a Canvas gradebook export, with the columns Student, ID and Section")
    name, first, user = sheet.column("Student", "LastName"), sheet.column("FirstName"), sheet.column("ID")
    logins = [sheet.column(title) for title in ("SIS User ID", "SIS Login ID")]
    rows: list[StudentRow] = []
    points: Row = []
    for row in sheet.rows:
        number = re.sub(r"[.,]0+$", "", cell(row, user))
        if keys := login_keys(number, *(cell(row, column) for column in logins)):
            keys |= {f"id {number}", f"slug {canvas_slug(cell(row, name) + cell(row, first), number)}"}
            rows.append(StudentRow(row, f"{cell(row, name)} ({number})", keys))
        elif words(cell(row, name)) == ("points", "possible") or (not rows and any(map(read_number, row))):
            points = row  # whose label may be translated
    columns = [
        Column(n, found[1], found[2], cell(points, n))
        for n, title in enumerate(sheet.header)
        if (found := re.fullmatch(r"(?s)(.*)\((\d+)\)\s*", title))
    ]
    if not columns:
        raise CourseError(f"{sheet.name} has no assignment's column. Publish it in Canvas, and export again.")
    return Roster(sheet, rows, columns, _keys, _KEPT, excused="EX")


def _keys(who: Identity) -> list[str]:
    if who.late is None:  # from a quiz
        return [f"slug {canvas_slug(who.name, who.id)}", f"id {who.id}"]
    return [f"id {who.id}"]

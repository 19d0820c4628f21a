"""The sheet that Brightspace's Grades tool exports."""

import re
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.lms.roster import EXCUSED, GROUP, Column, Roster, StudentRow, login_keys
from course_utils.lms.sheet import ascii_words, cell, read_sheet, with_columns, words
from course_utils.record.identity import Identity

_IDS = ("OrgDefinedId", "Username")
_TITLE = re.compile(
    r"(?is)(?P<name>.*)\sPoints\sGrade\s*(?:<(?:[^<]*?Max\s?Points\W*(?P<most>[\d.,]+))?[^<]*>\s*)?"
)
_ADVICE = "Export it again with both key fields, Last Name and First Name."


def read_brightspace(path: Path) -> Roster:
    sheet = read_sheet(path, with_columns(_IDS), "a Brightspace grade export, with OrgDefinedId or Username")
    ids, email = [sheet.column(title) for title in _IDS], sheet.column("Email")
    first, last = sheet.column("First Name"), sheet.column("Last Name")
    # A column of groups is titled after their category, which can be called anything.
    others = [
        n for n, title in enumerate(sheet.header) if n not in (*ids, first, last) and "Grade" not in title
    ]
    rows = []
    for row in sheet.rows:
        if logins := [login for column in ids if (login := cell(row, column).lstrip("#"))]:
            name = f"{cell(row, first)} {cell(row, last)}".strip()
            keys = login_keys(*logins, cell(row, email)) | {f"login {login.casefold()}" for login in logins}
            is_mangled = re.search("[?\udc80-\udcff]", name)
            keys |= set(_name_keys(name)[2:] if is_mangled else _name_keys(name)[:2])
            keys |= {GROUP + " ".join(words(cell(row, n))) for n in others if words(cell(row, n))}
            rows.append(StudentRow(row, f"{name} ({logins[0]})".strip(), keys))
    columns = [
        Column(number, found["name"], maximum=found["most"] or "")
        for number, title in enumerate(sheet.header)
        if (found := _TITLE.fullmatch(title[:1000]))
    ]
    if not columns:
        raise CourseError(
            f"{sheet.name} has no Points Grade column. Export it again with Points grade ticked."
        )
    return Roster(sheet, rows, columns, _keys, {"exempt": EXCUSED}, advice=_ADVICE)


def _keys(who: Identity) -> list[str]:
    """The number in a download is Brightspace's own, and no sheet has it."""
    group = GROUP + " ".join(words(who.group or who.login))
    return [f"login {who.login.casefold()}", group, *_name_keys(who.name)]


def _name_keys(name: str) -> list[str]:
    """As it is written, in any order, and by its ASCII alone."""
    readings = words(name), sorted(words(name)), sorted(ascii_words(name))
    return [f"name{n} {' '.join(reading)}" for n, reading in enumerate(readings) if reading]

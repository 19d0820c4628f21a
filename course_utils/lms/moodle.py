"""Filling in Moodle's grading worksheet, in any of its languages, and naming folders in its feedback zip."""

import re
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.lms.names import safe_id
from course_utils.lms.sheet import (
    Row,
    Seat,
    Sheet,
    cell,
    fill,
    named_column,
    no_column,
    read_number,
    read_sheet,
)
from course_utils.record.grades import Grade

_IDENTIFIER = re.compile(r"[^\d,;\t]+(\d+)")  # "Participant 12", "Teilnehmer/in12"


def feedback_folder(grade: Grade) -> str | None:
    """The student's folder in a feedback zip, or None if their work did not come from Moodle."""
    who = grade.identity
    if who.lms != "Moodle":
        return None
    # Moodle splits this at underscores. Before 4.1 it needs the last one, and since then it allows it.
    return f"{who.name.replace('_', ' ').lstrip('.~')}_{who.id}_assignsubmission_file_"


def fill_moodle(path: Path, grades: list[Grade], title: str | None) -> tuple[bytes, list[str]]:
    """The worksheet with its grades filled in, and a report."""
    sheet = read_sheet(path, _find_header, "a Moodle grading worksheet, whose rows start like Participant 12")
    identifier = sheet.column("Identifier") or 0
    rows = [(found[1], row) for row in sheet.rows if (found := _IDENTIFIER.fullmatch(cell(row, identifier)))]
    column, maximum = _grade_column(sheet, [row for _, row in rows], title)
    names = {grade.identity.id: grade.identity.name for grade in grades if grade.identity.lms == "Moodle"}
    nameless = column <= 2 and sheet.column("Full name") is None  # only an identifier and a status come first
    seats, misfits = [], []
    for number, row in rows:
        about = [text.strip().casefold() for text in row[:column] if text.strip()]
        keys = {safe_id(part) for text in about for part in (text, text.partition("@")[0])}
        # A group's download is numbered by group, and that number can also be some other participant's.
        if number in names and (nameless or _mentions(about, names[number])):
            keys.add(f"moodle {number}")
        elif number in names:
            misfits.append(
                f"Participant {number} is not called {names[number]!r} in the sheet, and is left out."
            )
        seats.append(Seat(row, ", ".join(text.strip() for text in row[:2]), frozenset(keys)))
    report = fill(sheet, column, seats, grades, _key, maximum, capped=True)
    return sheet.to_bytes(), report + misfits


def _key(grade: Grade) -> str:
    return f"moodle {grade.identity.id}" if grade.identity.lms == "Moodle" else grade.student.casefold()


def _mentions(cells: list[str], name: str) -> bool:
    """Whether a cell holds each word of `name`. Only ASCII is compared: a spreadsheet may mangle the rest."""

    def plain(text: str) -> str:
        return re.sub(r"[^a-z0-9 ]", "", text.lower())

    return any(all(word in plain(text) for word in plain(name).split()) for text in cells)


def _find_header(rows: list[Row]) -> int | None:
    """The last full row above the first participant's."""
    header = None
    for number, row in enumerate(rows):
        if "identifier" in (title.strip().casefold() for title in row):
            return number
        if header is not None and len(row) > 3 and _IDENTIFIER.fullmatch(cell(row, 0)):
            return header
        if sum(bool(title.strip()) for title in row) > 3:
            header = number
    return None


def _grade_column(sheet: Sheet, rows: list[Row], title: str | None) -> tuple[int, str]:
    """The grade's column and its maximum. In every language the maximum, the same for all, follows it."""

    def same_number(column: int) -> bool:
        values = {read_number(cell(row, column)) for row in rows}
        return len(values) == 1 and None not in values

    def holds_grades(column: int) -> bool:
        return all(not cell(row, column) or read_number(cell(row, column)) is not None for row in rows)

    choices = range(len(sheet.header))
    column = named_column(sheet, title, choices) if title else sheet.column("Grade")
    if column is None:
        found = [n for n in choices if holds_grades(n) and same_number(n + 1)]
        if len(found) != 1:
            raise no_column(sheet, "no column that is plainly the grade", choices)
        column = found[0]
    if sheet.column("Scale") is not None:
        raise CourseError(f"{sheet.name} grades on a scale. Set the assignment's grade type to Point.")
    maximum = sheet.column("Maximum Grade")
    if maximum is None and same_number(column + 1):
        maximum = column + 1
    return column, cell(rows[0], maximum) if rows else ""

"""Filling in the sheet that Canvas's gradebook exports."""

import re
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.lms.sheet import Row, Seat, Sheet, cell, fill, named_column, no_column, read_sheet, words
from course_utils.record.grades import Grade

_FILLER = {"lesson", "homework", "hw", "assignment", "lab", "week", "notebook", "exercise"}


def fill_canvas(path: Path, lesson: str, grades: list[Grade], title: str | None) -> tuple[bytes, list[str]]:
    """The sheet with the lesson's column filled in, and a report."""
    sheet = read_sheet(
        path, _find_header, "a Canvas gradebook export, with the columns Student, ID and Section"
    )
    name, user = sheet.column("Student", "LastName"), sheet.column("ID")
    others = [sheet.column(title) for title in ("SIS User ID", "SIS Login ID")]
    seats = []
    for row in sheet.rows:
        number = re.sub(r"[.,]0+$", "", cell(row, user))
        names = {cell(row, column).casefold() for column in others} | {number}
        if names - {""}:
            keys = names | {name.partition("@")[0] for name in names} | {f"canvas {number}"}
            seats.append(Seat(row, f"{cell(row, name)} ({number})", frozenset(keys - {""})))
    points = next((row for row in sheet.rows if words(cell(row, name)) == ("points", "possible")), [])
    column = _assignment(sheet, seats, lesson, title)
    report = fill(sheet, column, seats, grades, _key, cell(points, column))
    return sheet.to_bytes(), report


def _key(grade: Grade) -> str:
    return f"canvas {grade.identity.id}" if grade.identity.lms == "Canvas" else grade.student.casefold()


def _find_header(rows: list[Row]) -> int | None:
    for number, row in enumerate(rows):
        titles = {title.strip().casefold() for title in row}
        if {"id", "section"} <= titles and titles & {"student", "lastname"}:
            return number
    return None


def _assignment(sheet: Sheet, seats: list[Seat], lesson: str, title: str | None) -> int:
    choices = [n for n, header in enumerate(sheet.header) if re.search(r"\(\d+\)\s*$", header)]
    if not choices:
        raise CourseError(f"{sheet.name} has no assignment's column. Publish it in Canvas, and export again.")
    if title:
        return named_column(sheet, title, choices)
    found = [n for n in choices if _is_called(sheet.header[n].rpartition("(")[0], lesson)]
    if len(found) == 1:
        return found[0]
    if len(choices) == 1 and all(cell(seat.row, choices[0]).upper() in ("", "EX") for seat in seats):
        return choices[0]
    raise no_column(
        sheet, f"{'several columns' if found else 'no column'} named like {lesson}", found or choices
    )


def _is_called(title: str, lesson: str) -> bool:
    """`Homework 3: Word Embeddings` is 03_word_embeddings, but `Word embeddings quiz` is not."""

    def split(text: str) -> tuple[list[str], set[int]]:
        letters = [word for word in re.findall(r"[^\W\d_]+", text.casefold()) if word not in _FILLER]
        return letters, {int(number) for number in re.findall(r"\d+", text)}

    (ours, our_numbers), (theirs, their_numbers) = split(lesson), split(title)
    if not ours:
        return words(title) == words(lesson)
    # A number in the title may be the course's own week, unless only its number tells the lesson apart.
    return ours == theirs and (lesson[0].isdigit() or our_numbers <= their_numbers)

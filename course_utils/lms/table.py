"""Grades as a CSV table of our own."""

import csv
import io
from collections.abc import Iterable, Sequence

from course_utils.record.grades import Grade

_COLUMNS = ("student", "name", "lms_id", "status", "score", "max_score", "final_score", "pending")
_DETAILS = ("auto_score", "raw_score", "late", "seconds_late", "late_penalty", "notes", "flags", "excused")


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front, and stays text."""

    def show(value: object) -> object:
        if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
            return f"'{value}"
        return value

    text = io.StringIO()
    csv.writer(text).writerows([show(value) for value in row] for row in rows)
    return text.getvalue()


def grade_table(grades: list[Grade]) -> str:
    """A row for each student, with a column for each exercise and each cell that is graded by hand."""
    exercises = list({name: None for grade in grades for name in grade.exercises})
    manual = list(
        {
            name: None
            for grade in grades
            for name, cell in grade.standings.items()
            if not cell.question.is_automatic
        }
    )
    titles = [f"{name} (points)" if name in _COLUMNS + _DETAILS else name for name in exercises + manual]
    rows: list[Sequence[object]] = [[*_COLUMNS, *titles, *_DETAILS]]
    for grade in grades:
        summary, automatic = grade.summary(), grade.exercises
        cells = [automatic.get(name) for name in exercises] + [grade.standings.get(name) for name in manual]
        scores = [cell and cell.score for cell in cells]
        values = [*(summary[key] for key in _COLUMNS), *scores, *(summary[key] for key in _DETAILS)]
        rows.append([plain(value) for value in values])
    return to_csv(rows)


def plain(value: object) -> object:
    """As one cell shows it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        value = " | ".join(value)
    if isinstance(value, str):
        # Where the separator is a semicolon or a tab, a spreadsheet starts a new cell at one, even in quotes.
        return " ".join(value.replace(";", ",").split())
    return int(value) if isinstance(value, float) and value.is_integer() else value

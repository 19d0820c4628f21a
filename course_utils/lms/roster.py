"""An LMS's grade sheet in one form for every LMS: which row is a student's, and which column a lesson's."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from course_utils.errors import CourseError
from course_utils.lms.names import safe_id
from course_utils.lms.sheet import Row, Sheet, cell, words
from course_utils.record.identity import Identity

GROUP = "group "  # starts a key that all the members of a group share
EXCUSED = "Excused, and left so"
_FILLER = {"lesson", "homework", "hw", "assignment", "lab", "week", "notebook", "exercise"}


@dataclass(frozen=True)
class StudentRow:
    cells: Row
    label: str
    keys: set[str]  # what its student may be known by, in lower case
    closed: str = ""  # why it takes no score, as a heading of the report


@dataclass(frozen=True)
class Column:
    number: int
    name: str  # its title, less what the LMS adds
    id: str = ""
    maximum: str = ""
    fault: str = ""  # why it takes no points, and the cure


@dataclass(frozen=True)
class Roster:
    sheet: Sheet
    rows: list[StudentRow]
    columns: list[Column]
    keys: Callable[[Identity], list[str]]  # those that a row may have for someone, the surest first
    kept: Mapping[str, str]  # what a cell may say that no score replaces, and the report's heading for it
    excused: str = ""  # what excuses a student, where a sheet can
    is_capped: bool = False
    advice: str = "Is it the sheet of this course and assignment, with anonymous grading off?"


@dataclass(frozen=True)
class Match:
    rows: dict[str, list[StudentRow]]  # by student: one row, or one for each member of a group
    absent: list[str]
    unclear: list[str]
    unclaimed: list[StudentRow]


def login_keys(*logins: str) -> set[str]:
    """What a file or a folder that is named after one of these would be called as a student."""
    parts = (part for login in logins for part in (login, login.partition("@")[0]))
    return {safe_id(part).casefold() for part in parts if words(part)}


def match(rows: list[StudentRow], keys: Mapping[str, list[str]]) -> Match:
    """The students and rows that fit only each other. `keys` is by student, the surest first."""
    index, claims, fits = defaultdict(list), defaultdict(list), {}
    for number, row in enumerate(rows):
        for key in row.keys:
            index[key].append(number)
    unclear = set()
    for student, options in keys.items():
        found = [key for key in options if key in index]
        sure = [key for key in found if len(index[key]) == 1 or key.startswith(GROUP)]
        fits[student] = index[(sure or found)[0]] if found else []
        if found and not sure:
            unclear.add(student)
        for number in fits[student]:
            claims[number].append(student)
    unclear |= {student for students in claims.values() if students[1:] for student in students}
    return Match(
        {s: [rows[n] for n in numbers] for s, numbers in fits.items() if numbers and s not in unclear},
        [student for student, numbers in fits.items() if not numbers],
        sorted(unclear),
        [row for number, row in enumerate(rows) if number not in claims],
    )


def named_column(sheet: Sheet, columns: list[Column], title: str) -> Column:
    """The column that --column names: by its whole title, or by the name or the id in that."""
    found = [column for column in columns if words(sheet.header[column.number]) == words(title)]
    found = found or [column for column in columns if words(title) in (words(column.name), (column.id,))]
    if len(found) != 1:
        fault = f"{'several columns' if found else 'no column'} called {title!r}"
        raise no_column(sheet, fault, found or columns)
    return found[0]


def lesson_column(roster: Roster, lesson: str) -> Column:
    """The one that is named like the lesson, or else the only one, if it holds no scores."""
    found = columns_called(roster, lesson)
    if len(found) == 1:
        return found[0]
    first, *others = roster.columns
    if not others and not any(re.match(r"\d", cell(row.cells, first.number)) for row in roster.rows):
        return first
    fault = f"{'several columns' if found else 'no column'} named like {lesson}"
    raise no_column(roster.sheet, fault, found or roster.columns)


def no_column(sheet: Sheet, fault: str, choices: Iterable[Column]) -> CourseError:
    titles = ", ".join(repr(sheet.header[column.number]) for column in choices)
    return CourseError(f"{sheet.name} has {fault}. Name one with --column: {titles}.")


def columns_called(roster: Roster, lesson: str) -> list[Column]:
    return [column for column in roster.columns if _is_called(column.name, lesson)]


def _is_called(title: str, lesson: str) -> bool:
    """`Homework 3: Word Embeddings` is 03_word_embeddings, but `Word embeddings quiz` is not."""

    def split(text: str) -> tuple[list[str], set[int]]:
        letters = [word for word in re.findall(r"[^\W\d_]+", text.casefold()) if word not in _FILLER]
        return letters, {int(number) for number in re.findall(r"\d+", text)}

    (ours, our_numbers), (theirs, their_numbers) = split(lesson), split(title)
    if not ours:
        return "".join(words(title)) == "".join(words(lesson))
    # A number in the title may be the course's own week, unless only its number tells the lesson apart.
    return ours == theirs and (lesson[0].isdigit() or our_numbers <= their_numbers)

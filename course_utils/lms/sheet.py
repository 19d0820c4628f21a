"""An LMS's grade sheet, as the LMS or a spreadsheet saved it, and filling in one of its columns."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.record.grades import Grade

Row = list[str]


@dataclass(frozen=True)
class Sheet:
    name: str
    header: Row
    rows: list[Row]  # all that follow the header
    separator: str
    newline: str
    bom: str

    def column(self, *titles: str) -> int | None:
        """The first column with one of these titles, whatever its letter case and spacing."""
        wanted = {words(title) for title in titles}
        return next((n for n, title in enumerate(self.header) if words(title) in wanted), None)

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator=self.newline).writerows(
            [self.header, *self.rows]
        )
        return (self.bom + text.getvalue()).encode(errors="surrogateescape")


@dataclass(frozen=True)
class Seat:
    """One student's row."""

    row: Row
    label: str
    keys: frozenset[str]  # what a student id may equal, in lower case


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def cell(row: Row, column: int | None) -> str:
    return row[column].strip() if column is not None and column < len(row) else ""


def read_sheet(path: Path, find_header: Callable[[list[Row]], int | None], expected: str) -> Sheet:
    """Bytes that are not UTF-8 pass through unchanged. Lines above the header, which no LMS takes, do not."""
    text = path.read_bytes().decode(errors="surrogateescape")
    if "\0" in text:
        raise CourseError(f"{path.name} is a workbook or UTF-16 text. Save it as CSV UTF-8.")
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # Moodle puts whole essays in one cell
    for separator in ",;\t":
        try:
            rows = list(
                csv.reader(io.StringIO(text.removeprefix(bom), newline=""), delimiter=separator, strict=True)
            )
        except csv.Error:
            continue
        if (top := find_header(rows)) is not None:
            return Sheet(
                path.name, rows[top], rows[top + 1 :], separator, "\r\n" if "\r" in text else "\n", bom
            )
    raise CourseError(f"{path.name} is damaged, or is not {expected}.")


def read_number(text: str) -> float | None:
    """`20`, `20.00`, `20,00` or `1,000.00`. A lone `1,000` could be either, and is no number."""
    found = re.fullmatch(r"(-?\d+|\d{1,3}(?:[.,\s]\d{3})+(?=[.,]))(?:[.,](\d{1,2}|\d{4,}))?", text.strip())
    return float(re.sub(r"[.,\s]", "", found[1]) + "." + (found[2] or "0")) if found else None


def show_number(number: float | None, places: int = 4) -> str:
    return "" if number is None else f"{number:.{places}f}".rstrip("0").rstrip(".")


def named_column(sheet: Sheet, title: str, choices: Sequence[int]) -> int:
    """The column that --column names: by its whole title, or by the title or the id in `Title (id)`."""
    whole = [n for n in choices if words(sheet.header[n]) == words(title)]
    found = whole or [n for n in choices if words(title) in map(words, sheet.header[n].rsplit("(", 1))]
    if len(found) != 1:
        raise no_column(
            sheet, f"{'several columns' if found else 'no column'} called {title!r}", found or choices
        )
    return found[0]


def no_column(sheet: Sheet, fault: str, choices: Iterable[int]) -> CourseError:
    titles = ", ".join(repr(sheet.header[n]) for n in choices)
    return CourseError(f"{sheet.name} has {fault}. Name one with --column: {titles}.")


def fill(
    sheet: Sheet,
    column: int,
    seats: list[Seat],
    grades: list[Grade],
    key: Callable[[Grade], str | None],
    maximum: str,
    capped: bool = False,
) -> list[str]:
    """Write each final score, out of `maximum`, in the seat that has its key. Returns the report's lines."""
    title, out_of = sheet.header[column].strip(), read_number(maximum)
    if maximum and out_of is None:
        raise CourseError(f"{sheet.name} gives {title!r} the maximum {maximum[:40]!r}: write it like 20.00.")
    comma = any(re.search(r"\d,\d\d?$", text) for text in (maximum, *(cell(s.row, column) for s in seats)))
    placed, lists = _match(seats, grades, key)
    if grades and not placed:
        raise CourseError(
            f"None of the {len(grades)} students who handed in, such as {grades[0].student}, is in "
            f"{sheet.name}. Is it the sheet of this course and assignment, with anonymous grading off?"
        )
    written, total = 0, max((grade.max_score for grade in grades), default=0)
    scale = out_of / total if out_of and total else 1
    for grade, seat in placed:
        score, before = grade.final_score, cell(seat.row, column)
        if before.upper() == "EX":
            lists["Excused, and left so"].append(grade.student)
        elif score is None:
            why = f"waits for {', '.join(grade.pending)}" if grade.pending else grade.status
            kept = f"; the sheet's {before} stays" if before else ""
            lists["No final score, so not filled in"].append(f"{grade.student} ({why}{kept})")
        else:
            score = round(score * scale, 2)
            if capped and out_of and score > out_of:
                lists["Cut to the maximum, above which the LMS takes nothing"].append(grade.student)
                score = out_of
            if before and read_number(before) != score:
                lists["Changed"].append(f"{grade.student} ({before} to {score:g})")
            if read_number(before) != score:
                seat.row.extend([""] * (column + 1 - len(seat.row)))
                seat.row[column] = show_number(score).replace(".", "," if comma else ".")
            if grade.lateness.late and grade.lateness.by is None:
                lists["Flagged late by the LMS, with no time, so no penalty was taken"].append(grade.student)
            written += 1
    lines = [f"Filled in {written} of {len(seats)} rows of {title!r}."]
    if not out_of:
        lines.append(f"The sheet gives no maximum, so scores are out of the lesson's {total:g} points.")
    elif scale != 1:
        lines.append(f"Scores are scaled from the lesson's {total:g} points to the sheet's {out_of:g}.")
    for heading, names in lists.items():
        lines += [f"{heading} ({len(names)}):", *(f"  {name}" for name in names)]
    return lines


def _match(
    seats: list[Seat], grades: list[Grade], key: Callable[[Grade], str | None]
) -> tuple[list[tuple[Grade, Seat]], dict[str, list[str]]]:
    """The pairs that fit only each other, and who is left over, under the report's headings."""
    index, claims, lists = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, seat in enumerate(seats):
        for name in seat.keys:
            index[name].append(number)
    fits = {grade.student: index.get(key(grade) or "", []) for grade in grades}
    for student, numbers in fits.items():
        for number in numbers:
            claims[number].append(student)
    placed = []
    for grade in grades:
        numbers = fits[grade.student]
        if not numbers:
            lists["Handed in, but not in the sheet"].append(grade.student)
        elif len(numbers) > 1 or len(claims[numbers[0]]) > 1:
            lists["Fits several rows, or shares a row, so not filled in"].append(grade.student)
        else:
            placed.append((grade, seats[numbers[0]]))
    for number, seat in enumerate(seats):
        if not claims[number]:
            lists["In the sheet, but handed nothing in"].append(repr(seat.label))
    return placed, lists

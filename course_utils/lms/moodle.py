"""Moodle's grading worksheet, in any of its languages, and the folders of its feedback zip."""

import re
from pathlib import Path

from course_utils.lms.roster import GROUP, Column, Roster, StudentRow, login_keys, named_column, no_column
from course_utils.lms.sheet import Row, Sheet, ascii_words, cell, read_number, read_sheet, words
from course_utils.record.grades import Grade
from course_utils.record.identity import Identity

_IDENTIFIER = re.compile(r"([^\d,;\t]+)(\d+)")  # "Participant 12", "Teilnehmer/in12"
_DRAFT = re.compile(
    r"(?i)(draft|borrador|entwurf|brouillon|kladwerk|bozza|rascunho|مسودة|草稿|下書き)\s?[(（]"
)
_PERSONAL = ("Full name", "First name", "Last name", "Surname", "Email address", "ID number", "Status")
_NO = {"no", "nein", "non", "nee", "não", "nie", "nej", "nei", "ne", "ei", "ez", "нет", "否", "いいえ", "لا"}


def feedback_folder(grade: Grade) -> str | None:
    """The student's folder in a feedback zip, or None if their work did not come from Moodle."""
    who = grade.identity
    if who.lms != "Moodle":
        return None
    # Moodle splits this at underscores. Before 4.1 it needs the last one, and since then it allows it.
    return f"{who.name.replace('_', ' ').lstrip('.~')}_{who.id}_assignsubmission_file_"


def read_moodle(path: Path, title: str | None = None) -> Roster:
    sheet = read_sheet(path, find_header, "a Moodle grading worksheet, whose rows start like Participant 12")
    return worksheet(sheet, title)


def worksheet(sheet: Sheet, title: str | None = None) -> Roster:
    """Titles are translated, so columns are also known by their places beside the grade's."""
    identifier = sheet.column("Identifier")
    people = [
        (found, row) for row in sheet.rows if (found := _IDENTIFIER.fullmatch(cell(row, identifier or 0)))
    ]
    column = _grade_column(sheet, [row for _, row in people], title)
    grade = column.number
    team = sheet.column("Group") if identifier is not None or grade < 3 else grade - 1
    unlocked = sheet.column("Grade can be changed")
    is_nameless = grade <= 2 and sheet.column(*_PERSONAL[:4]) is None  # only an identifier and a status
    personal = dict.fromkeys([*range(grade), *map(sheet.column, _PERSONAL)])
    rows, mentioned = [], {}
    for found, row in people:
        about = [cell(row, n) for n in personal if n not in (None, identifier or 0)]
        mentioned[found[2]] = set(ascii_words(_cleaned(" ".join([found[1], *about]))))
        keys = {f"id {found[2]}", *login_keys(found[0], *about, " ".join(about[:2]))}
        if group := words(_cleaned(cell(row, team))):
            keys.add(GROUP + " ".join(group))
        closed = ""
        if any(cell(row, n).casefold() in _NO for n in ([unlocked] if unlocked else [grade + 2, grade + 3])):
            closed = "Locked in Moodle, so not filled in"
        elif any(map(_DRAFT.match, about)):
            closed = "Only a draft in Moodle, so not filled in"
        rows.append(StudentRow(row, ", ".join([found[0], *about[:1]]), keys, closed))

    def keys_of(who: Identity) -> list[str]:
        # A group's download is numbered by group, and that number can also be some participant's.
        is_theirs = is_nameless or set(ascii_words(_cleaned(who.name))) <= mentioned.get(who.id, set())
        group = GROUP + " ".join(words(_cleaned(who.name)))
        return [group, f"id {who.id}"] if is_theirs else [group]

    return Roster(sheet, rows, [column], keys_of, {}, is_capped=True)


def _cleaned(name: str) -> str:
    """Less what Moodle drops from a file's name."""
    return re.sub(r"""[&<>"`|':\\/]""", "", name)


def find_header(rows: list[Row]) -> int | None:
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


def _grade_column(sheet: Sheet, rows: list[Row], title: str | None) -> Column:
    """In every language the maximum, the same for all, follows it."""

    def same_number(column: int) -> bool:
        values = {read_number(cell(row, column)) for row in rows}
        return len(values) == 1 and None not in values

    def holds_grades(column: int) -> bool:
        return all(not cell(row, column) or read_number(cell(row, column)) is not None for row in rows)

    choices = [Column(number, name) for number, name in enumerate(sheet.header)]
    column = named_column(sheet, choices, title).number if title else sheet.column("Grade")
    if column is None:
        found = [n for n in range(len(choices)) if holds_grades(n) and same_number(n + 1)]
        if len(found) != 1:
            raise no_column(sheet, "no column that is plainly the grade", choices)
        column = found[0]
    maximum = sheet.column("Maximum Grade")
    if maximum is None and same_number(column + 1):
        maximum = column + 1
    fault = "" if sheet.column("Scale") is None else "is on a scale. Set the assignment's grade type to Point"
    return Column(column, sheet.header[column], "", cell(rows[0], maximum) if rows else "", fault)

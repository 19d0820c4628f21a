"""Bringing a course into the present format, in the transaction that first opens it.

In format 1, results were in autograded/, marks in nbgrader's rows, and the secret and who is who in .course/.
Under nbgrader alone, results are in the rows too. All of those are left as they are.
"""

import json
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
from sqlalchemy import Connection, inspect, text

from course_utils.errors import CourseError
from course_utils.grading.scorecard import RESULT, Scorecard
from course_utils.grading.work import Work, read_work
from course_utils.record import history
from course_utils.record.assignment import Assignment
from course_utils.record.attempts import attempt_of
from course_utils.record.course import Course
from course_utils.record.deadlines import NO_PENALTY, Deadline
from course_utils.record.facts import (
    EVERYONE,
    FACTS,
    FORMAT,
    Attempt,
    Comment,
    Import,
    Mark,
    Origin,
    Ruling,
    Store,
)
from course_utils.record.gradebook import back_up
from course_utils.record.identity import Identity
from course_utils.record.nbgrader import cells
from course_utils.record.nbgrader.rows import CellRows, Entry, Rows, Shown, typed_in
from course_utils.record.nbgrader.stock import card_from_rows
from course_utils.record.policy import read_policy

BACKUP = ".before-format-2"  # after the gradebook's name
_QUESTIONED = "changed since it was marked: "


def upgrade(course: Course, db: Connection) -> None:
    if inspect(db).has_table(FACTS.name):
        if Store(db, "").read(Origin)[-1].format > FORMAT:
            raise CourseError("This course's gradebook was written by a newer release. Upgrade to open it.")
        return
    if inspect(db).get_table_names():
        back_up(course, BACKUP)
    cells.create_tables(db)
    FACTS.create(db)
    old_secret = course.root / ".course" / "secret"
    secret = old_secret.read_text().strip() if old_secret.exists() else ""
    Store(db, "").add([Origin(secret or secrets.token_hex(32))])
    for lesson in course.lessons():
        rows, identities = Rows(db, cells.read_layout(db, lesson), None), _identities(course, lesson)
        if identities or rows.layout.id:
            Store(db, lesson).add(_facts(Assignment(course, lesson), rows, identities))


def _identities(course: Course, lesson: str) -> dict[str, Identity]:
    path = course.root / ".course" / "identities" / f"{lesson}.json"
    try:
        found = msgspec.json.decode(path.read_bytes(), type=dict[str, Identity]) if path.exists() else {}
    except msgspec.MsgspecError:
        raise CourseError(f"{path} is damaged. Delete it, and grade the download again.") from None
    return {key: who if who.lms == "Canvas" else replace(who, late=None) for key, who in found.items()}


def _facts(assignment: Assignment, rows: Rows, identities: dict[str, Identity]) -> Iterator[Any]:
    course, lesson = assignment.course, assignment.name
    dates, nbgraders, cell_rows = rows.dates(), _dates_set_through_nbgrader(rows, lesson), rows.cells()
    deadline = Deadline.of(read_policy(course, lesson), nbgraders)
    yield from (Ruling("date", "", repr(date), student) for student, date in nbgraders.items() if date)
    yield Shown(EVERYONE, date=dates[EVERYONE])
    if identities:
        yield Import(1, "", "")
    for student in sorted({*course.students(lesson), *rows.students}):
        own, folder = cell_rows.get(student, []), course.submitted(student, lesson)
        work = read_work(folder) if folder.is_dir() else None
        card = _card(assignment, student, work, own)
        yield from _marks(assignment, student, card, own, dates.get(student))
        who, source = identities.get(student, Identity()), int(student in identities)
        if work := work or (card and history.fetch(course, student, lesson, card.work)) or None:
            attempt = attempt_of(student, work, who, source)
            with suppress(OSError):  # a read-only course; the files are still in submitted/
                history.keep(course, student, lesson, work)
        elif card:  # its files have been cleared away
            attempt = Attempt(student, card.work, who, rows.timestamp(student), source=source)
        else:
            continue
        yield attempt
        is_untimed = attempt.timestamp is None and not who.handed_in
        if is_untimed and deadline.lateness(attempt).share_lost is None:
            yield Ruling("time", attempt.work, NO_PENALTY, student)  # which is what it has had so far


def _card(assignment: Assignment, student: str, work: Work | None, rows: CellRows) -> Scorecard | None:
    scores = [(cell, row["auto_score"]) for cell, row in rows if "auto_score" in row]
    try:
        stored = json.loads((assignment.course.autograded(student, assignment.name) / RESULT).read_bytes())
        card = msgspec.convert(stored, Scorecard)
    except (FileNotFoundError, ValueError, msgspec.MsgspecError):
        if not (found := scores and card_from_rows(assignment, student, work, rows)):
            return None
        card = found
    if card.status == "graded" and not scores:
        return None
    unmarked = [cell.key for cell, score in scores if score is None]
    is_current = {cell.key: cell.points for cell, _ in scores} == {
        q.id: q.points for q in assignment.questions
    }
    return replace(card, unmarked=unmarked, checks=assignment.checks if is_current else "")


def _marks(
    assignment: Assignment, student: str, card: Scorecard | None, rows: CellRows, date: float | None
) -> Iterator[Any]:
    """With the card that they rest on. A mark that was questioned, or has no card, is for no known answer."""
    answers, work = (assignment.answer_digests(card), card.work) if card else ({}, "")
    entries = {}
    for cell, row in rows:
        answer, (score, extra, comment) = answers.get(cell.key, ""), typed_in(row)
        entries[row["id"]] = Entry(cell.key, answer, cell.points, typed_in(row))
        if comment:
            yield Comment(student, cell.key, work, answer, comment)
        if score is not None or extra:
            mark = Mark(student, cell.key, work, answer, cell.points, score, extra)
            is_questioned = card and row["needs_manual_grade"] and _QUESTIONED + cell.key in card.flags
            yield replace(mark, work="", answer="") if is_questioned else mark
    if rows:
        yield Shown(student, work, entries, date)
    if card:
        yield replace(card, flags=[flag for flag in card.flags if not flag.startswith(_QUESTIONED)])
    for question in assignment.questions if card and card.checks else ():
        if card and not card.answers.get(question.answer) and question.id not in card.unmarked:
            yield Ruling("absent", question.id, "count", student)  # as a blank has counted so far


def _dates_set_through_nbgrader(rows: Rows, lesson: str) -> dict[str, float | None]:
    """Format 1 noted each date that deadlines.toml had put in the gradebook, and the one it displaced."""
    dates = dict(rows.dates())
    if inspect(rows.db).has_table("course_utils_deadline"):
        query = text("SELECT student, ours, displaced FROM course_utils_deadline WHERE lesson = :lesson")
        for student, ours, displaced in rows.db.execute(query, {"lesson": lesson}):
            if (dates.get(student) or 0) == ours:
                dates[student] = displaced
    return dates

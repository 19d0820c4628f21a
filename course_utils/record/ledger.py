"""One lesson's record, open for one transaction: the only way to read a grade or to add a fact.

Opening it turns whatever was typed into nbgrader's rows into facts. Closing it brings those rows up to date.
"""

import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from course_utils.grading.scorecard import Scorecard
from course_utils.grading.work import read_work
from course_utils.record.assignment import Assignment
from course_utils.record.attempts import Attempts, attempt_of, read_attempts
from course_utils.record.copies import with_copies
from course_utils.record.course import Course
from course_utils.record.deadlines import Deadline
from course_utils.record.facts import (
    EVERYONE,
    Attempt,
    Comment,
    Mark,
    Move,
    Origin,
    Ruling,
    Store,
    Stored,
    Undo,
    by_student,
)
from course_utils.record.gradebook import transaction
from course_utils.record.grades import Dossier, Grade, grade_of
from course_utils.record.identity import Identity
from course_utils.record.nbgrader import cells
from course_utils.record.nbgrader.dates import dates_taken, take_date
from course_utils.record.nbgrader.rows import Rows, Shown, read_names
from course_utils.record.policy import read_policy
from course_utils.record.rubrics import Rubric
from course_utils.record.upgrade import upgrade


@contextmanager
def open_record(course: Course) -> Iterator[Connection]:
    with transaction(course) as db:
        upgrade(course, db)
        yield db


@contextmanager
def open_ledger(assignment: Assignment, students: Collection[str] | None = None) -> Iterator["Ledger"]:
    """With `students`, only their part of it is read, which takes no longer in a larger class."""
    with open_record(assignment.course) as db:
        if students is not None and not cells.is_current(cells.read_layout(db, assignment.name), assignment):
            Ledger(db, assignment).close()
        ledger = Ledger(db, assignment, students)
        yield ledger
        ledger.close()


def read_grades(assignment: Assignment) -> list[Grade]:
    """A grade for everyone who has handed in, in the order of their ids."""
    with open_ledger(assignment) as ledger:
        return ledger.grades()


def load_grades(course: Course, lesson: str) -> list[Grade]:
    """The same, with possible copies flagged."""
    assignment = Assignment(course, lesson)
    return with_copies(assignment, read_grades(assignment))


def secret_of(course: Course) -> str:
    with open_record(course) as db:
        return Store(db, "").read(Origin)[-1].secret


def read_identities(course: Course) -> dict[str, dict[str, Identity]]:
    """By lesson and student, for work that came in a download."""
    with open_record(course) as db:
        logs = {lesson: read_attempts(Store(db, lesson)) for lesson in course.lessons()}
    return {
        lesson: {
            student: max(
                (one.identity for one in reversed(log)), key=lambda who: (bool(who.lms), bool(who.id))
            )
            for student, log in students.items()
            if any(one.identity.id for one in log)
        }
        for lesson, students in logs.items()
    }


def excused_from(course: Course, lesson: str) -> set[str]:
    """Those who are excused from the whole lesson, whether or not they handed it in."""
    with open_record(course) as db:
        latest = {r.student: r.decision for r in Store(db, lesson).read(Ruling) if r.matter == "excused"}
    return {student for student, decision in latest.items() if decision}


class Ledger:
    def __init__(self, db: Connection, assignment: Assignment, students: Collection[str] | None = None):
        self.assignment, self.course, self.lesson = assignment, assignment.course, assignment.name
        self.store = Store(db, self.lesson, students)
        self._facts: dict[type, dict[str, list[Any]]] = {}
        self._found: dict[str, Attempt | None] = {}
        self._grades: dict[str, Grade] = {}
        self._changed: set[str] = set()
        self._rows = Rows(db, cells.read_layout(db, self.lesson), students)
        self._shown = {shown.student: shown for shown in self.store.read(Shown)}
        self.add([self._with_its_items(fact) for fact in self._rows.typed(self._shown)])
        self._take_dates()
        if not cells.is_current(self._rows.layout, assignment):
            self._rows = Rows(db, cells.write_layout(db, assignment), students)
            self.refresh()

    def add(self, facts: Iterable[Any]) -> None:
        facts = list(facts)
        self.store.add(facts)
        for kind in set(map(type, facts)):
            self._facts.pop(Attempt if kind is Undo else kind, None)
        for student in {getattr(fact, "student", EVERYONE) for fact in facts}:
            self.refresh(student)

    def add_cards(self, cards: list[Scorecard]) -> None:
        """A card takes the place of any earlier one for the same work."""
        old = self.of(Scorecard)
        kept = [one for card in cards for one in old.get(card.student, []) if one.work != card.work]
        self.store.replace(Scorecard, [card.student for card in cards], kept)
        self.add(replace(card, files={}) for card in cards)

    def refresh(self, student: str = EVERYONE) -> None:
        """Have nbgrader's rows filled in again, on closing."""
        self._changed.add(student)
        if student:
            self._grades.pop(student, None)
        else:
            self._grades.clear()
            vars(self).pop("deadline", None)

    def of(self, kind: type) -> dict[str, list[Any]]:
        if kind not in self._facts:
            facts = read_attempts(self.store) if kind is Attempt else by_student(self.store.read(kind))
            self._facts[kind] = facts
        return self._facts[kind]

    def students(self) -> list[str]:
        asked = self.store.students
        if asked is None:
            folders = set(self.course.students(self.lesson)).difference(self.of(Move))
        else:
            folders = {one for one in asked if one not in self.of(Move) and self._folder(one).is_dir()}
        moving = {student for student in self.of(Move) if self.attempts(student).current}
        return sorted((folders | moving | self.of(Attempt).keys()) - self.course.excluded)

    def news(self, since: Stored | None) -> list[Stored]:
        """The whole class's facts from `since` onwards, that one included while it stands."""
        return self.store.since(since.id if since else 0, but=Shown)

    def newest(self) -> Stored | None:
        return self.store.newest(but=Shown)

    def _folder(self, student: str) -> Path:
        return self.course.submitted(student, self.lesson)

    def found(self, student: str) -> Attempt | None:
        """What the student's folder in submitted/ holds."""
        if student not in self._found:
            folder = self._folder(student)
            self._found[student] = attempt_of(student, read_work(folder)) if folder.is_dir() else None
        return self._found[student]

    def attempts(self, student: str) -> Attempts:
        attempts = Attempts.of(self.of(Attempt).get(student, []))
        if found := self._unrecorded(student, attempts):
            attempts.take(found)
        return attempts

    def _unrecorded(self, student: str, attempts: Attempts) -> Attempt | None:
        known = [move.displaced for move in self.of(Move).get(student, [])]
        known += [attempts.current.work] if attempts.current else []
        found = self.found(student)
        return found if found and found.work not in known else None

    def note(self, found: Iterable[Attempt]) -> None:
        """Make facts of attempts that were found in submitted/, once history/ has their files."""
        self._found |= (attempts := {attempt.student: attempt for attempt in found})
        logs = self.of(Attempt)
        self.add(filter(None, [self._unrecorded(s, Attempts.of(logs.get(s, []))) for s in attempts]))

    @cached_property
    def deadline(self) -> Deadline:
        rulings = (ruling for group in self.of(Ruling).values() for ruling in group)
        return Deadline.of(read_policy(self.course, self.lesson), dates_taken(rulings))

    @cached_property
    def _names(self) -> dict[str, str]:
        return read_names(self.store.db, self.store.students)

    def rubric(self, question: str) -> Rubric:
        """An empty one, out of no points, until the question has one."""
        now, rubrics = self.assignment.key_now, reversed(self.of(Rubric).get(EVERYONE, []))
        return next((one for one in rubrics if now(one.question) == now(question)), Rubric(question, 0))

    def grade(self, student: str) -> Grade:
        if student not in self._grades:
            cards, marks, comments = (self.of(kind).get(student, []) for kind in (Scorecard, Mark, Comment))
            marks = [self.rubric(mark.question).renew(mark) if mark.items else mark for mark in marks]
            rulings = [*self.of(Ruling).get(EVERYONE, []), *self.of(Ruling).get(student, [])]
            facts = Dossier(
                self.attempts(student), cards, marks, comments, rulings, self._names.get(student, "")
            )
            self._grades[student] = grade_of(facts, self.assignment, self.deadline)
        return self._grades[student]

    def grades(self) -> list[Grade]:
        return [self.grade(student) for student in self.students()]

    def _with_its_items(self, typed: Mark | Comment) -> Mark | Comment:
        """The formgrader knows of no rubric. If only the extra credit was typed, the mark's items stay."""
        if isinstance(typed, Mark):
            marks = [mark for mark in self.of(Mark).get(typed.student, []) if mark.question == typed.question]
            for last in marks[-1:]:
                if (last.answer, last.points, last.score) == (typed.answer, typed.points, typed.score):
                    return replace(typed, items=last.items, base=last.base)
        return typed

    def _take_dates(self) -> None:
        for student, seconds in self._rows.dates().items():
            shown = self._shown.get(student)
            if seconds != (shown.date if shown else None):
                self.add([take_date(self.assignment, self.deadline, student, seconds, shown)])
                vars(self).pop("deadline", None)

    def close(self) -> None:
        if not self._changed:
            return
        students = set(self.students())
        changed = students | self._shown.keys() if EVERYONE in self._changed else self._changed
        grades = {student: self.grade(student) for student in sorted(changed & students)}
        graded = [grade for grade in grades.values() if grade.status == "graded"]
        gone = {s for s in changed - {EVERYONE} if s not in grades or grades[s].status != "graded"}
        gone &= self._shown.keys() | grades.keys()
        dates = self.deadline.dates
        shown = self._rows.show(graded, gone, dates)
        self._rows.show_due(self.deadline.due)
        shown = [
            one
            for one in (*shown, Shown(EVERYONE, date=dates[EVERYONE]))
            if one != self._shown.get(one.student)
        ]
        for one in shown:  # the formgrader must not show a notebook whose answers or points are not its rows'
            if one.student in self._shown and one.subject != self._shown[one.student].subject:
                shutil.rmtree(self.course.autograded(one.student, self.lesson), ignore_errors=True)
        self.store.replace(Shown, [*gone, *(one.student for one in shown)], shown)

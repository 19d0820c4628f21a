"""A class's grades in memory, so that the page need not wait for them. The record alone decides a write."""

import hmac
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from course_utils.files import walk
from course_utils.marking.appraisals import Refusal
from course_utils.marking.rubric_file import read_rubrics
from course_utils.notebook.questions import Question
from course_utils.pages.outline import read_outline
from course_utils.record.assignment import Assignment
from course_utils.record.copies import Copy, find_copies
from course_utils.record.course import Course, open_course
from course_utils.record.facts import EVERYONE
from course_utils.record.grades import Grade
from course_utils.record.ledger import Ledger, open_ledger, secret_of
from course_utils.record.rubrics import Rubric

_BATCH = 250  # students to a transaction, so that other programs get their turn at the gradebook


class Desk:
    """For one thread at a time."""

    def __init__(self, course: Course, lesson: str):
        self.course, self.lesson = course, lesson
        self._secret = secret_of(course).encode()
        self._load()

    def _load(self) -> None:
        stamp, self._stamp = self._settings_stamp(), list[Any]()  # until this has succeeded
        self.assignment = Assignment(self.course, self.lesson)
        self.sections = {q.id: one for one in read_outline(self.assignment).sections for q in one.questions}
        self.starters = read_rubrics(self.assignment)
        self.epoch, self.revision = uuid4().hex, 0  # a page names these to hear only of what has changed
        self.grades: dict[str, Grade] = {}  # by alias
        self.changed: dict[str, int] = {}  # the revision at which each last changed
        self._copies: list[Copy] | None = None
        self._stale: set[str] = set()
        with open_ledger(self.assignment, ()) as ledger:
            self._last = ledger.newest()
            self._read_rubrics(ledger)
            self._stale = ledger.store.everyone().union(self.course.students(self.lesson))
        self._stamp = stamp
        self._read_stale()

    def _settings_stamp(self) -> list[Any]:
        source, root = self.course.source(self.lesson), self.course.root
        files = [source / name for name, _ in walk(source, lambda name: name.startswith((".", "__")))]
        files += [*root.glob("*.toml"), *root.glob("nbgrader_config.*")]
        return sorted((file, file.stat().st_mtime_ns) for file in files if file.is_file())

    def catch_up(self) -> None:
        """With whatever other programs have done to the record or to the lesson."""
        with self.open(()):
            pass
        if EVERYONE in self._stale:
            self._load()
        self._read_stale()

    def _read_stale(self) -> None:
        while batch := sorted(self._stale - {EVERYONE})[:_BATCH]:
            with self.open(batch):
                pass

    @contextmanager
    def open(self, students: Collection[str]) -> Iterator[Ledger]:
        """One transaction, after which the desk has these students as the record does."""
        if self._settings_stamp() != self._stamp:
            self.course = open_course(self.course.root)
            self._load()
        with open_ledger(self.assignment, students) as ledger:
            news = ledger.news(self._last)
            if self._last and self._last not in news:  # a card has been replaced, or the gradebook restored
                self._stale.add(EVERYONE)
            self._stale |= {fact.student for fact in news if fact != self._last}
            yield ledger
            grades, last = ledger.grades(), ledger.newest()
            self._read_rubrics(ledger)
        self._last = last
        self._stale -= set(students)
        self._take(students, grades)

    def _read_rubrics(self, ledger: Ledger) -> None:
        self.rubrics = {question.id: self.rubric(ledger, question) for question in self.assignment.questions}

    def rubric(self, ledger: Ledger, question: Question) -> Rubric:
        """The record's, or else the one that the lesson ships with."""
        stored = ledger.rubric(question.id)
        return (stored if stored.points else self.starters.get(question.id, stored)).out_of(question.points)

    def _take(self, students: Collection[str], grades: list[Grade]) -> None:
        fresh = {grade.student: grade for grade in grades}
        for student in students:
            alias, grade = self.alias(student), fresh.get(student)
            if (old := self.grades.get(alias)) == grade:
                continue
            if not (old and grade and old.card == grade.card):
                self.epoch, self._copies = uuid4().hex, None
            if grade:
                self.grades[alias] = grade
            else:
                del self.grades[alias]
            self.revision += 1
            self.changed[alias] = self.revision

    def alias(self, student: str) -> str:
        """It says nothing of who they are, and lasts through a restart."""
        return hmac.new(self._secret, f"{self.lesson}/{student}".encode(), "sha256").hexdigest()[:12]

    def students(self, aliases: Collection[str]) -> list[str]:
        return [self.grades[alias].student for alias in aliases if alias in self.grades]

    def question(self, key: str) -> Question:
        for question in self.assignment.questions:
            if question.id == key:
                return question
        raise Refusal(f"{self.lesson} no longer has the question {key}.")

    @property
    def copies(self) -> list[Copy]:
        if self._copies is None:
            grades = sorted(self.grades.values(), key=lambda grade: grade.student)
            self._copies = list(find_copies(self.assignment, grades))
        return self._copies

"""The facts of a term, kept in one table of the gradebook's database. Nothing else decides a grade."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
from sqlalchemy import (
    Column,
    Connection,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Select,
    String,
    Table,
    select,
)

from course_utils.record.identity import Identity

FORMAT = 2
EVERYONE = ""  # in place of a student
T = TypeVar("T")

FACTS = Table(
    "course_utils_fact",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("lesson", String(128), nullable=False),
    Column("kind", String(32), nullable=False),  # the name of its class, which therefore never changes
    Column("student", String(128), nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("course_utils_fact_by_lesson", "lesson", "kind", "student"),
)


@dataclass(frozen=True)
class Origin:
    """The course's own fact, which belongs to no lesson."""

    secret: str  # seeds the hidden cases
    format: int = FORMAT


@dataclass(frozen=True)
class Import:
    number: int
    source: str
    at: str


@dataclass(frozen=True)
class Undo:
    number: int


@dataclass(frozen=True)
class Attempt:
    student: str
    work: str  # the digest of its files, which history/ keeps
    identity: Identity = Identity()
    timestamp: str | None = None  # the text of its timestamp.txt
    has_notebook: bool = True
    source: int = 0  # the number of its import; 0 if it was found in submitted/


@dataclass(frozen=True)
class Move:
    """Stands from the moment that an import is made or undone until submitted/ has followed."""

    student: str
    displaced: str  # the digest of what the folder held


@dataclass(frozen=True)
class Item:
    """One line of a rubric. Its id stays when its words or points change."""

    id: str
    text: str
    points: float


@dataclass(frozen=True)
class Mark:
    """It counts for this answer, out of these points. One that names no answer and no work is unconfirmed."""

    student: str
    question: str
    work: str
    answer: str
    points: float
    score: float | None  # None leaves the automatic score, or takes a mark back
    extra: float | None = None
    marker: str = ""
    items: tuple[Item, ...] = ()  # with any, the score follows the rubric
    base: float = 0.0  # what is added to the items' points


@dataclass(frozen=True)
class Comment:
    """One that names no work is for no known answer, and so is shown with any."""

    student: str
    cell: str
    work: str
    answer: str
    text: str
    marker: str = ""


@dataclass(frozen=True)
class Ruling:
    """A decision of the instructor's. Of those on one matter and subject, the latest holds."""

    matter: Literal["absent", "held", "attempt", "file", "time", "excused", "date"]
    subject: str  # a question, a cause or an attempt's work
    decision: str
    student: str = EVERYONE


class Stored(NamedTuple):
    """A fact as its row has it. An id alone may be used again, once its fact has been replaced."""

    id: int
    student: str
    kind: str
    body: bytes


@dataclass(frozen=True)
class Store:
    """One lesson's facts, within a transaction; with `students`, only theirs and the whole class's."""

    db: Connection
    lesson: str
    students: Collection[str] | None = field(default=None)

    def read(self, kind: type[T]) -> list[T]:
        """In the order that they were added."""
        query = select(FACTS.c.id, FACTS.c.body).where(*self._where(kind))
        if self.students is not None:
            query = query.where(FACTS.c.student.in_([*self.students, EVERYONE]))
        decode = msgspec.json.Decoder(kind).decode
        return [decode(body) for _, body in sorted(self.db.execute(query))]

    def everyone(self) -> set[str]:
        """The students of whom there is any fact, whatever `students` is."""
        query = select(FACTS.c.student).where(FACTS.c.lesson == self.lesson).distinct()
        return set(self.db.scalars(query)) - {EVERYONE}

    def since(self, first: int, but: type) -> list[Stored]:
        query = self._by_id(but).where(FACTS.c.id >= first).order_by(FACTS.c.id)
        return [Stored._make(row) for row in self.db.execute(query)]

    def newest(self, but: type) -> Stored | None:
        row = self.db.execute(self._by_id(but).order_by(FACTS.c.id.desc()).limit(1)).first()
        return Stored._make(row) if row else None

    def _by_id(self, but: type) -> Select[Any]:
        """Written so that SQLite walks the ids, and not the lesson's whole index."""
        query = select(*(FACTS.c[name] for name in Stored._fields))
        return query.where(FACTS.c.lesson + "" == self.lesson, FACTS.c.kind != but.__name__)

    def add(self, facts: Iterable[Any]) -> None:
        rows = [
            {
                "lesson": self.lesson,
                "kind": type(fact).__name__,
                "student": getattr(fact, "student", EVERYONE),
                "body": to_json(fact),
            }
            for fact in facts
        ]
        if rows:
            self.db.execute(FACTS.insert(), rows)

    def replace(self, kind: type[T], students: Collection[str], facts: Iterable[T]) -> None:
        """Only for what is worked out, and never for what a person did."""
        if students:
            self.db.execute(FACTS.delete().where(*self._where(kind), FACTS.c.student.in_(students)))
        self.add(facts)

    def _where(self, kind: type) -> tuple[Any, Any]:
        return FACTS.c.lesson == self.lesson, FACTS.c.kind == kind.__name__


def to_json(fact: Any) -> bytes:
    """Students' text can hold half a character, which msgspec's own encoder refuses."""
    return json.dumps(msgspec.to_builtins(fact), ensure_ascii=False).encode(errors="replace")


def by_student(facts: Iterable[T]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for fact in facts:
        groups.setdefault(getattr(fact, "student", EVERYONE), []).append(fact)
    return groups


def ruled(rulings: Iterable[Ruling], matter: str, *subjects: str) -> str:
    """The decision that holds for one student: their own, unless it was taken back, or else the class's."""
    latest = {
        r.student: r.decision for r in rulings if r.matter == matter and r.subject in (subjects or [""])
    }
    everyones = latest.pop(EVERYONE, "")
    return next(iter(latest.values()), "") or everyones

"""An import is one fact, so it lands whole or not at all, and can be taken back. submitted/ follows."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import UTC, datetime

from course_utils.errors import CourseError
from course_utils.grading.work import read_work
from course_utils.record import history
from course_utils.record.assignment import Assignment
from course_utils.record.attempts import Attempts, attempt_of, standing_imports
from course_utils.record.facts import Attempt, Import, Move, Store, Undo
from course_utils.record.ledger import Ledger, open_ledger, open_record


def record_import(assignment: Assignment, source: str, attempts: list[Attempt]) -> tuple[int, dict[str, str]]:
    """history/ must have the attempts' files. Returns the import's number, and each outcome."""
    students = {attempt.student for attempt in attempts}
    found = _keep_folders(assignment, students)
    with open_ledger(assignment) as ledger:
        ledger.note(found)
        before = {student: ledger.attempts(student).current for student in students}
        number = len(ledger.store.read(Import)) + 1
        ledger.add([Import(number, source, f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC")])
        _change(ledger, [replace(attempt, source=number) for attempt in attempts], students)
        outcomes = {student: _outcome(before[student], ledger.attempts(student)) for student in students}
    follow(assignment)
    return number, outcomes


def _outcome(before: Attempt | None, after: Attempts) -> str:
    if before is None:
        return "new"
    return after.passed_over or (
        "unchanged" if after.current and after.current.work == before.work else "replaced"
    )


def list_imports(assignment: Assignment) -> list[Import]:
    """Those that can be taken back. What came before the record began has no source, and cannot."""
    with open_record(assignment.course) as db:
        return [one for one in standing_imports(Store(db, assignment.name)) if one.source]


def undo_import(assignment: Assignment, number: int | None) -> tuple[Import, int]:
    """By default the last. Returns it, and for how many students the attempt that counts has changed."""
    imports = [one for one in list_imports(assignment) if number in (None, one.number)]
    if not imports:
        raise CourseError(f"{assignment.name} has no import {f'{number} ' if number else ''}to take back.")
    follow(assignment)
    with open_ledger(assignment) as ledger:
        logs = ledger.of(Attempt).items()
        students = {student for student, log in logs if any(one.source == imports[-1].number for one in log)}
    found = _keep_folders(assignment, students)
    with open_ledger(assignment) as ledger:
        ledger.note(found)
        before = {student: ledger.attempts(student).current for student in students}
        _change(ledger, [Undo(imports[-1].number)], students)
        changed = sum(ledger.attempts(student).current != before[student] for student in students)
    follow(assignment)
    return imports[-1], changed


def _keep_folders(assignment: Assignment, students: Collection[str]) -> list[Attempt]:
    course, lesson, found = assignment.course, assignment.name, []
    for student in students:
        if (folder := course.submitted(student, lesson)).is_dir():
            history.keep(course, student, lesson, work := read_work(folder))
            found.append(attempt_of(student, work))
    return found


def _change(ledger: Ledger, facts: Iterable[Attempt | Undo], students: Collection[str]) -> None:
    """Add the facts, and a move for each folder that does not hold what then counts."""
    held = {student: found.work if (found := ledger.found(student)) else "" for student in students}
    ledger.add(facts)
    logs = ledger.of(Attempt)
    wanted = {student: Attempts.of(logs.get(student, [])).current for student in students}
    ledger.add(
        Move(s, held[s]) for s, current in wanted.items() if held[s] != (current.work if current else "")
    )


def follow(assignment: Assignment) -> None:
    """Put in submitted/ what imports have decided. If this is killed, the next command does the rest."""
    course, lesson = assignment.course, assignment.name
    with open_record(course) as db:
        students = {move.student for move in Store(db, lesson).read(Move)}
    if not students:
        return
    with open_ledger(assignment, students) as ledger:
        wanted = {student: (ledger.attempts(student).current, ledger.found(student)) for student in students}
    for student, (current, found) in wanted.items():
        if current is None:
            history.place(course, student, lesson, None)
        elif not found or found.work != current.work:
            history.place(course, student, lesson, history.fetch(course, student, lesson, current.work))
    with open_record(course) as db:
        Store(db, lesson).replace(Move, students, [])

"""Grading a class: find what is new or changed, grade it, record it, and say what happened."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from course_utils.classroom.planning import make_plan
from course_utils.errors import CourseError, did_you_mean
from course_utils.files import stage
from course_utils.grading.cluster import grade_on_cluster
from course_utils.grading.plan import Plan, engine_digest
from course_utils.grading.pool import Job, cores, grade_here, grade_in_parallel
from course_utils.grading.scorecard import RESULT, Scorecard
from course_utils.grading.work import read_work
from course_utils.record import history
from course_utils.record.assignment import Assignment
from course_utils.record.attempts import attempt_of
from course_utils.record.course import Course
from course_utils.record.facts import FORMAT, to_json
from course_utils.record.grades import Grade
from course_utils.record.imports import follow
from course_utils.record.ledger import Ledger, open_ledger
from course_utils.record.settle import dropped, waiting
from course_utils.sandbox.launch import for_this_machine
from course_utils.toolkit.progress import progress_bar
from course_utils.wording import for_terminal

_FEW = 4  # no more than this are not worth starting workers for
_BATCH, _BATCH_SECONDS = 100, 1.0  # results are committed this many at a time, or this often


@dataclass(frozen=True)
class Options:
    students: Sequence[str] = ()  # all, if empty
    force: bool = False
    workers: int | None = None
    scheduler: str | None = None
    confined: bool = True


@dataclass
class Run:
    lesson: str
    grades: list[Grade] = field(default_factory=list)
    unchanged: int = 0
    changes: dict[str, str] = field(default_factory=dict)  # by student
    dropped: list[str] = field(default_factory=list)

    @property
    def statuses(self) -> Counter[str]:
        return Counter(grade.status for grade in self.grades)

    @property
    def grader_failed(self) -> bool:
        return self.statuses["grader_error"] > 0

    def note_change(self, before: Scorecard, card: Scorecard) -> None:
        if before.score != card.score:
            old, new = ("none" if score is None else f"{score:g}" for score in (before.score, card.score))
            self.changes[card.student] = f"{old} -> {new}{' (new work)' if before.work != card.work else ''}"

    def describe(self) -> str:
        grades = sorted(self.grades, key=lambda grade: grade.student)
        total, graded, same = len(grades), self.statuses["graded"], self.unchanged
        lines = [f"{self.lesson}: {graded} of {total} graded ({total - same} run now, {same} unchanged)."]
        if repaired := sum(grade.status == "graded" and bool(grade.card.notes) for grade in grades):
            lines.append(f"With notes on what was repaired or chosen, which the export shows: {repaired}.")
        if self.changes:
            lines += [
                "Automatic scores that changed:",
                *(f"  {s}: {t}" for s, t in sorted(self.changes.items())),
            ]
        if attention := [f"  {grade.student}: {text}" for grade in grades for text in _attention(grade)]:
            lines += ["For you to look at:", *attention]
        lines += [*self.dropped, *waiting(self.lesson, grades)]
        return for_terminal(lines)


def _attention(grade: Grade) -> Iterator[str]:
    if grade.status != "graded":
        yield f"no score ({grade.status}): {'; '.join(grade.card.notes)}"
    yield from grade.remarks


def grade_class(course: Course, lesson: str, options: Options) -> Run:
    assignment, run = Assignment(course, lesson), Run(lesson)
    with course.lock():
        follow(assignment)
        with open_ledger(assignment, options.students or None) as ledger:
            ledger.refresh()
            stale = {}  # the digest of each one's work, if history/ alone has it
            for student in _students(ledger, options):
                if not options.force and _is_up_to_date(ledger, student):
                    run.grades.append(ledger.grade(student))
                elif course.submitted(student, lesson).is_dir():
                    stale[student] = ""
                elif history.fetch(course, student, lesson, digest := ledger.grade(student).card.work):
                    stale[student] = digest
                else:  # its files have been cleared away, so it stands as it was graded
                    run.grades.append(ledger.grade(student))
            run.unchanged, run.dropped = len(run.grades), list(dropped(ledger))
        if stale:
            _grade_and_record(assignment, stale, options, run)
    return run


def _students(ledger: Ledger, options: Options) -> list[str]:
    course, lesson, students = ledger.course, ledger.lesson, ledger.students()
    for student in set(options.students).difference(students):
        if student in course.excluded:
            raise CourseError(f"{student!r} is left out by CourseDirectory.student_id_exclude.")
        advice = did_you_mean(student, course.students(lesson))
        raise CourseError(f"{student!r} has not handed in {lesson}.{advice}")
    if not students:
        raise CourseError(
            f"Nobody has handed in {lesson}. Name a download, "
            f"or put work in {course.submitted('STUDENT', lesson)}."
        )
    return students


def _is_up_to_date(ledger: Ledger, student: str) -> bool:
    if student not in ledger.of(Scorecard):
        return False
    card, view = ledger.grade(student).card, ledger.course.autograded(student, ledger.lesson) / RESULT
    if (card.checks, card.engine) != (ledger.assignment.checks, engine_digest()):
        return False
    if any(doubt.kind == "held" for doubt in ledger.grade(student).doubts):  # the cause may have been cured
        return False
    try:
        shown = msgspec.json.decode(view.read_bytes(), type=Scorecard)
        return card.status != "grader_error" and shown == _public(card)
    except (OSError, msgspec.MsgspecError):  # autograded/ has to be made again
        return False


def _public(card: Scorecard) -> Scorecard:
    """autograded/ may be handed to students, so it quotes no hidden case."""
    return replace(card, exercises={name: replace(one, evidence="") for name, one in card.exercises.items()})


def _grade_and_record(assignment: Assignment, stale: dict[str, str], options: Options, run: Run) -> None:
    course, lesson, checks = assignment.course, assignment.name, assignment.checks
    plan, found = make_plan(assignment, options.confined), {}
    staged: dict[str, Path] = {}
    if not options.scheduler:
        plan = replace(plan, setup=for_this_machine(plan.setup))

    def jobs() -> Iterator[Job]:
        for student, digest in stale.items():
            if kept := digest and history.fetch(course, student, lesson, digest):
                yield student, kept
            else:
                history.keep(course, student, lesson, work := read_work(course.submitted(student, lesson)))
                found[student] = attempt_of(student, work)
                yield student, work

    large = [
        name for name, content in plan.files.items() if len(content) > 2**20 and name not in plan.editable
    ]
    holders: list[str] = []  # students whose folders have been given those in this run

    def set_down(card: Scorecard) -> Scorecard:
        """Its files leave memory at once, and go into autograded/ when the card is a fact."""
        files = (plan.files if card.files else {}) | card.files
        card = replace(card, checks=checks, engine=engine_digest(), files={})
        files[RESULT] = b'{"format": %d, %b' % (FORMAT, to_json(_public(card))[1:])
        folders = [staged.get(one) or course.autograded(one, lesson) for one in holders[-1:]]
        copies = {name: folder / name for folder in folders for name in large}
        staged[card.student] = stage(course.autograded(card.student, lesson), files, copies)
        if large and card.status == "graded":
            holders.append(card.student)
        return card

    cards = progress_bar(_grade(plan, jobs(), len(stale), options), len(stale), lesson)
    for batch in _batches(map(set_down, cards)):
        students = [card.student for card in batch]
        with open_ledger(assignment, students) as ledger:
            for card in batch:
                shutil.rmtree(course.autograded(card.student, lesson), ignore_errors=True)
                for before in ledger.of(Scorecard).get(card.student, [])[-1:]:
                    run.note_change(before, card)
            ledger.note(found[student] for student in students if student in found)
            ledger.add_cards(batch)
            run.grades += ledger.grades()
        for student in students:
            staged.pop(student).rename(course.autograded(student, lesson))


def _grade(plan: Plan, jobs: Iterator[Job], count: int, options: Options) -> Iterator[Scorecard]:
    if options.scheduler:
        return grade_on_cluster(plan, jobs, options.scheduler)
    workers = min(options.workers or cores(), count)
    return grade_here(plan, jobs) if count <= _FEW else grade_in_parallel(plan, jobs, workers)


def _batches(cards: Iterator[Scorecard]) -> Iterator[list[Scorecard]]:
    batch, since = [], time.monotonic()
    for card in cards:
        batch.append(card)
        if len(batch) >= _BATCH or time.monotonic() - since > _BATCH_SECONDS:
            yield batch
            batch, since = [], time.monotonic()
    if batch:
        yield batch

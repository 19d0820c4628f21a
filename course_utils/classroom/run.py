"""Grading a class: find what is new or changed, grade it, record it, and say what happened."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from nbgrader import api
from sqlalchemy import select

from course_utils.classroom.course import Course
from course_utils.classroom.deadlines import apply_deadlines
from course_utils.classroom.gradebook import open_gradebook
from course_utils.classroom.history import keep
from course_utils.classroom.planning import checks_digest, make_plan
from course_utils.classroom.recorder import Recorder
from course_utils.errors import CourseError, did_you_mean
from course_utils.grading.cluster import grade_on_cluster
from course_utils.grading.plan import Plan
from course_utils.grading.pool import Job, cores, grade_here, grade_in_parallel
from course_utils.grading.scorecard import Scorecard, read_record
from course_utils.grading.work import read_work
from course_utils.sandbox.launch import require_confinement
from course_utils.toolkit.progress import progress_bar

_FEW = 4  # no more than this are not worth starting workers for
_BATCH, _BATCH_SECONDS = 50, 0.5  # results are committed this many at a time, or this often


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
    unchanged: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    repaired: int = 0
    changes: dict[str, str] = field(default_factory=dict)  # by student
    attention: list[tuple[str, str]] = field(default_factory=list)  # (student, what)

    @property
    def grader_failed(self) -> bool:
        return self.statuses["grader_error"] > 0

    def add(self, record: Scorecard, before: Scorecard | None = None) -> None:
        self.statuses[record.status] += 1
        if record.status != "graded":
            self.attention.append((record.student, f"no score ({record.status}): {'; '.join(record.notes)}"))
        else:
            self.repaired += bool(record.notes)
            self.attention += [(record.student, flag) for flag in record.flags]
        if before and before.score != record.score:
            old, new = ("none" if score is None else f"{score:g}" for score in (before.score, record.score))
            self.changes[record.student] = f"{old} -> {new}" + " (new work)" * (before.work != record.work)

    def describe(self) -> str:
        total, graded, same = self.statuses.total(), self.statuses["graded"], self.unchanged
        lines = [f"{self.lesson}: {graded} of {total} graded ({total - same} run now, {same} unchanged)."]
        if self.repaired:
            lines.append(
                f"With notes on what was repaired or chosen, which the export shows: {self.repaired}."
            )
        for title, rows in (
            ("Automatic scores that changed:", self.changes.items()),
            ("For you to look at:", self.attention),
        ):
            lines += [title] * bool(rows) + [f"  {student}: {text}" for student, text in sorted(rows)]
        return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def grade_class(course: Course, lesson: str, options: Options) -> Run:
    students = _students(course, lesson, options)
    if options.confined and not options.scheduler:
        require_confinement()
    run = Run(lesson)
    with course.lock(), open_gradebook(course) as gradebook:
        stale = students if options.force else _stale(course, lesson, students, gradebook, run)
        if stale:
            plan = make_plan(course, lesson, options.confined)
            recorder = Recorder(course, gradebook, plan)
            results = _grade(plan, _jobs(course, lesson, stale), len(stale), options)
            for batch in _batches(progress_bar(results, len(stale), lesson)):
                for before, record in recorder.record(batch):
                    run.add(record, before)
        problems = apply_deadlines(course, lesson, gradebook)
        run.attention += [(student, problems[student]) for student in students if student in problems]
    return run


def _students(course: Course, lesson: str, options: Options) -> list[str]:
    students = course.students(lesson)
    if not students:
        raise CourseError(
            f"Nobody has handed in {lesson}. Name a download, "
            f"or put work in {course.submitted('STUDENT', lesson)}."
        )
    for student in set(options.students).difference(students):
        raise CourseError(f"{student!r} has not handed in {lesson}.{did_you_mean(student, students)}")
    return sorted(set(options.students)) or students


def _stale(course: Course, lesson: str, students: list[str], gradebook: api.Gradebook, run: Run) -> list[str]:
    """Those who need grading. The others are counted in `run` as they stand."""
    query = (
        select(api.SubmittedAssignment.student_id).join(api.Assignment).where(api.Assignment.name == lesson)
    )
    in_gradebook, checks = set(gradebook.db.scalars(query)), checks_digest(course, lesson)
    stale = []
    for student in students:
        record = read_record(course.autograded(student, lesson))
        if (
            record
            and record.checks == checks
            and record.status != "grader_error"
            and (record.status != "graded" or student in in_gradebook)
            and record.work == read_work(course.submitted(student, lesson)).digest
        ):
            run.unchanged += 1
            run.add(record)
        else:
            stale.append(student)
    return stale


def _jobs(course: Course, lesson: str, students: list[str]) -> Iterator[Job]:
    for student in students:
        work = read_work(course.submitted(student, lesson))
        keep(course, student, lesson, work)
        yield student, work


def _grade(plan: Plan, jobs: Iterator[Job], count: int, options: Options) -> Iterator[Scorecard]:
    if options.scheduler:
        return grade_on_cluster(plan, jobs, options.scheduler)
    workers = min(options.workers or cores(), count)
    return grade_here(plan, jobs) if count <= _FEW else grade_in_parallel(plan, jobs, workers)


def _batches(results: Iterator[Scorecard]) -> Iterator[list[Scorecard]]:
    batch, since = [], time.monotonic()
    for graded in results:
        batch.append(graded)
        if len(batch) >= _BATCH or time.monotonic() - since > _BATCH_SECONDS:
            yield batch
            batch, since = [], time.monotonic()
    if batch:
        yield batch

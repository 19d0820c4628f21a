"""Settling one kind of doubt for a whole class, or a part of it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from course_utils.errors import CourseError, did_you_mean
from course_utils.record.doubts import Doubt
from course_utils.record.facts import EVERYONE, Comment, Mark, Ruling
from course_utils.record.grades import Grade
from course_utils.record.ledger import Ledger
from course_utils.record.timestamps import read_time
from course_utils.wording import some_of


def settle(
    ledger: Ledger,
    kind: str,
    decision: str,
    about: str = "",
    students: Collection[str] = (),
    marker: str = "",
) -> int:
    """Returns how many students it settled something for. `about` is a question, or part of a cause.

    A ruling for the whole class holds for work that comes later too.
    """
    facts: dict[Any, None] = {}
    settled = set()
    for grade in ledger.grades():
        for doubt in grade.doubts:
            is_meant = about in ("", doubt.question) or (doubt.kind == "held" and about in doubt.detail)
            if doubt.kind == kind and is_meant and (not students or grade.student in students):
                whom = grade.student if students else EVERYONE
                facts[_fact(ledger, grade, doubt, decision, about, whom, marker)] = None
                if (kind, decision) == ("changed", "keep"):
                    facts |= dict.fromkeys(_comment_with(ledger, grade, doubt.question, marker))
                settled.add(grade.student)
    ledger.add(facts)
    return len(settled)


def _fact(
    ledger: Ledger, grade: Grade, doubt: Doubt, decision: str, about: str, whom: str, marker: str
) -> Any:
    if doubt.kind == "absent":
        return Ruling("absent", doubt.question, decision, whom)
    if doubt.kind == "held":
        subject = f"{about}: {doubt.detail}" if about == doubt.question else doubt.detail
        return Ruling("held", subject, decision, whom)
    if doubt.kind in ("attempt", "file"):
        return Ruling(doubt.kind, grade.card.work, decision, grade.student)
    standing = grade.standings[doubt.question]
    old, points = standing.doubted, standing.max_score
    assert old
    if decision == "drop" or (decision == "scale" and not old.points):  # nothing out of 0 says how good it is
        return grade.mark(doubt.question, None, None, marker)
    scale = points / old.points if decision == "scale" else 1
    score = None if old.score is None else min(round(old.score * scale, 6), points)
    mark = grade.mark(doubt.question, score, old.extra and round(old.extra * scale, 6), marker)
    return ledger.rubric(doubt.question).attach(mark, [item.id for item in old.items])


def _comment_with(ledger: Ledger, grade: Grade, question: str, marker: str) -> list[Comment]:
    """The comment that went with a doubted mark goes with it to the new answer, unless that has its own."""
    standing = grade.standings[question]
    cell, work = standing.question.answer, standing.doubted and standing.doubted.work
    old = [one for one in ledger.of(Comment).get(grade.student, []) if (one.cell, one.work) == (cell, work)]
    return [grade.comment(cell, old[-1].text, marker)] if old and cell not in grade.comments else []


def excuse(ledger: Ledger, students: dict[str, bool]) -> list[str]:
    """From the whole lesson. A student who has handed in nothing at all is known only by the id given."""
    ledger.add(Ruling("excused", "", "yes" if so else "", student) for student, so in students.items())
    lessons = ledger.course.lessons() if students else []
    known = {student for lesson in lessons for student in ledger.course.students(lesson)}
    return [
        f"{student} is {'' if so else 'no longer '}excused."
        + ("" if student in known else f" Nobody with this id has handed in.{did_you_mean(student, known)}")
        for student, so in students.items()
    ]


def give_times(ledger: Ledger, times: Mapping[str, str]) -> None:
    """Each belongs to the attempt that counts now, and not to a later one. `none` takes one back."""
    zone, students, rulings = ledger.deadline.policy.zone, set(ledger.students()), []
    for student, time in times.items():
        if student not in students:
            raise CourseError(
                f"{student!r} has not handed in {ledger.lesson}.{did_you_mean(student, students)}"
            )
        try:
            if given := "" if time.lower() == "none" else time:
                read_time(given, zone, zone)
        except CourseError as error:
            raise CourseError(f"The time for {student}, {error}") from None
        rulings.append(Ruling("time", ledger.grade(student).card.work, given, student))
    ledger.add(rulings)


def dropped(ledger: Ledger) -> Iterator[str]:
    """What has become of the marks for questions that are no longer asked."""
    assignment, marked = ledger.assignment, defaultdict(set)
    for student, marks in ledger.of(Mark).items():
        for mark in marks:
            marked[assignment.key_now(mark.question)].add(student)
    points = {question.id: question.points for question in assignment.questions}
    for key, students in marked.items():
        if not points.get(key) and not assignment.heirs(key):
            why = "is worth nothing now" if key in points else "is no longer asked"
            yield f"{key} {why}. The marks that {len(students)} had for it are kept, and do not count."


def waiting(lesson: str, grades: list[Grade], kinds: Collection[str] = ()) -> Iterator[str]:
    """Each cause once, with whom it holds up and what settles it."""
    causes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for grade in grades:
        for doubt in grade.doubts:
            if not kinds or doubt.kind in kinds:
                causes[doubt.remedy(lesson), doubt.describe()][grade.student] = None
    last = ""
    for (remedy, cause), students in sorted(causes.items()):
        if remedy != last:
            yield f"Not final until {remedy}:"
        yield f"  {cause} ({some_of(list(students))})"
        last = remedy


def unscored(grades: list[Grade]) -> dict[tuple[str, bool], list[Grade]]:
    """Work with no score at all: by the cause, and by whether grading again would give it one."""
    groups = defaultdict(list)
    for grade in grades:
        if grade.status != "graded" and not grade.is_excused:
            cause = f"no score: {grade.status.replace('_', ' ')}"
            groups[cause, grade.status in ("not_graded", "grader_error")].append(grade)
    return groups

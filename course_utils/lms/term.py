"""The whole term: each student's score in each lesson, or why there is none, and their total."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError
from course_utils.lms.fill import Score, fill, fill_sheet, read_roster, score_of
from course_utils.lms.roster import columns_called
from course_utils.lms.table import plain, to_csv
from course_utils.record.assignment import Assignment
from course_utils.record.course import Course
from course_utils.record.grades import Grade
from course_utils.record.identity import Identity
from course_utils.record.ledger import excused_from, read_grades, read_identities

_COLUMNS = ("total", "max_total", "name", "missing", "excused", "pending")


@dataclass(frozen=True)
class Transcript:
    student: str
    name: str
    identity: Identity  # as the LMS knows them in any lesson
    scores: dict[str, Score]  # by lesson, of those that anyone has handed in

    @property
    def missing(self) -> list[str]:
        return [lesson for lesson, score in self.scores.items() if score.is_missing]

    @property
    def excused(self) -> list[str]:
        return [lesson for lesson, score in self.scores.items() if score.is_excused]

    @property
    def pending(self) -> dict[str, str]:
        """Why each score that is withheld is."""
        return {
            lesson: score.why
            for lesson, score in self.scores.items()
            if score.points is None and not (score.is_excused or score.is_missing)
        }

    @property
    def total(self) -> float | None:
        """Missing work earns nothing. It is withheld with any of its parts, or if all are excused."""
        if self.pending or len(self.excused) == len(self.scores):
            return None
        return round(sum(score.points or 0 for score in self.scores.values()), 6)

    @property
    def max_total(self) -> float:
        return sum(score.out_of for score in self.scores.values() if not score.is_excused)

    def summary(self, lessons: list[str]) -> dict[str, Any]:
        points = {lesson: self.scores[lesson].points if lesson in self.scores else None for lesson in lessons}
        return {"student": self.student, "lessons": points} | {key: getattr(self, key) for key in _COLUMNS}


def load_term(course: Course, lessons: list[str]) -> list[Transcript]:
    """Everyone who has handed in any of `lessons`. One that nobody has handed in is not yet due."""
    grades = {lesson: found for lesson in lessons if (found := read_grades(Assignment(course, lesson)))}
    return transcripts(grades, {lesson: excused_from(course, lesson) for lesson in grades})


def transcripts(grades: dict[str, list[Grade]], excused: dict[str, set[str]]) -> list[Transcript]:
    everyone = [grade for found in grades.values() for grade in found]
    names = {grade.student: grade.name for grade in everyone if grade.name != grade.student}
    known = _lasting((grade.student, grade.identity) for grade in everyone)
    students = {grade.student for grade in everyone}.union(*excused.values())
    scores = {lesson: _scores(found, students, excused[lesson], known) for lesson, found in grades.items()}
    return [
        Transcript(s, names.get(s, s), known.get(s, Identity()), {name: scores[name][s] for name in scores})
        for s in sorted(students)
    ]


def term_table(term: list[Transcript], lessons: list[str]) -> str:
    titles = [f"{name} (points)" if name in ("student", *_COLUMNS) else name for name in lessons]
    rows: list[list[object]] = [["student", *titles, *_COLUMNS]]
    for one in term:
        summary = one.summary(lessons)
        summary["pending"] = [f"{lesson}: {why}" for lesson, why in one.pending.items()]
        values = [one.student, *summary["lessons"].values(), *(summary[key] for key in _COLUMNS)]
        rows.append([plain(value) for value in values])
    return to_csv(rows)


def sheet_scores(course: Course, lesson: str, grades: list[Grade]) -> list[Score]:
    """One lesson's. Other lessons tell who is who, of those who are excused or sent their work by e-mail."""
    excused = excused_from(course, lesson)
    known = {}
    if excused or not all(grade.identity.lms for grade in grades):
        known = _lasting(pair for people in read_identities(course).values() for pair in people.items())
    return list(_scores(grades, excused, excused, known).values())


def _lasting(identities: Iterable[tuple[str, Identity]]) -> dict[str, Identity]:
    """A Moodle id and a group hold for one lesson."""
    return {student: replace(who, group="") for student, who in identities if who.lms not in ("", "Moodle")}


def _scores(
    grades: list[Grade], others: set[str], excused: set[str], known: dict[str, Identity]
) -> dict[str, Score]:
    """A score for each grade, and for each of `others` who has none."""
    scores = {grade.student: score_of(grade) for grade in grades}
    for student in sorted(others - scores.keys()):
        absent = Score(student, Identity(), None, grades[0].max_score, "handed nothing in")
        scores[student] = replace(absent, is_excused=student in excused, is_missing=student not in excused)
    return {
        s: one if one.identity.lms else replace(one, identity=known.get(s, one.identity))
        for s, one in scores.items()
    }


def fill_lessons(lms: str, path: Path, term: list[Transcript], zero_missing: bool) -> tuple[bytes, list[str]]:
    """The sheet with each lesson in the column that is named like it, and a report."""
    roster, report, left = read_roster(lms, path), [], []
    found = {lesson: columns_called(roster, lesson) for lesson in term[0].scores}
    for lesson, columns in found.items():
        if len(columns) == 1 and sum(columns[0] in others for others in found.values()) == 1:
            scores = [one.scores[lesson] for one in term]
            if zero_missing:
                scores = [replace(one, points=0.0) if one.is_missing else one for one in scores]
            report += fill(lms, roster, columns[0], scores)
        else:
            left.append(lesson)
    if len(left) == len(found):
        raise CourseError(
            f"No column of {path.name} is named like just one lesson. Export each lesson with --column, or "
            "name with --column the one that is to take the total."
        )
    report += [
        f"Left out {lesson}, which has no column of its own name: export it with --column." for lesson in left
    ]
    return roster.sheet.to_bytes(), report


def fill_totals(
    lms: str, path: Path, term: list[Transcript], title: str, zero_missing: bool
) -> tuple[bytes, list[str]]:
    """One cell cannot show that work is missing, so such a total goes in only when the instructor says so."""
    scores = []
    for one in term:
        reasons = [f"{lesson} {why}" for lesson, why in one.pending.items()]
        if one.missing and not zero_missing:
            reasons.append(f"missing {', '.join(one.missing)}, which --zero-missing counts as 0")
        total, is_excused = None if reasons else one.total, len(one.excused) == len(one.scores)
        scores.append(Score(one.student, one.identity, total, one.max_total, "; ".join(reasons), is_excused))
    return fill_sheet(lms, path, "the term", scores, title)
